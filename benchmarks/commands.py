"""Each command by the clock, as a user would wait for it."""

import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path

import psutil

from benchmarks import record


def timed(*arguments: object, status: int = 0) -> tuple[float, float]:
    """The command's seconds, and the peak gigabytes of it and its descendants."""
    command = [Path(sys.executable).with_name("serobook"), *map(str, arguments)]
    started = time.perf_counter()
    peak = 0
    process = psutil.Popen(command, stdout=subprocess.DEVNULL)
    while process.poll() is None:
        with suppress(psutil.Error):
            peak = max(
                peak, sum(part.memory_info().rss for part in [process, *process.children(recursive=True)])
            )
            process.wait(0.5)
    if process.returncode != status:
        sys.exit(f"{command} ended with status {process.returncode}")
    print(*arguments, f"{time.perf_counter() - started:.1f} s, {peak / 1e9:.1f} GB", flush=True)
    return time.perf_counter() - started, peak / 1e9


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as out:
        seconds = {
            "`serobook --help`": timed("--help")[0],
            "refusing a misspelt parameter": timed("run", "vast", "-p", "sed", 1, "--out", out, status=2)[0],
            "`serobook build --quick`": timed("build", "--quick", "--out", out)[0],
            "`serobook build`, every notebook executed": timed("build", "--out", out)[0],
            "`serobook build` again, as after a prose edit": timed("build", "--out", out)[0],
            "`serobook run vast`": timed("run", "vast", "--out", Path(out, "vast"))[0],
            "`serobook verify`": timed("verify")[0],
        }
    record("commands", seconds)
