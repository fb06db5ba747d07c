"""Executing notebooks with papermill, and knowing when an earlier execution still stands."""

import json
import logging
import os
import sys
import tempfile
import time
from collections.abc import Callable, Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import contextmanager, suppress
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import Any

import nbformat
import papermill
import psutil
from joblib import cpu_count
from jupyter_client.kernelspec import KernelSpecManager
from jupyter_client.manager import AsyncKernelManager
from nbclient.exceptions import DeadKernelError

from srclib.data.registry import FILES, fetch
from srclib.errors import InputError, RunError
from srclib.layout import PACKAGE, ROOT, library_versions
from srclib.parameters import Parameters
from srclib.report import files, page

Fetch = Callable[[str], Path | None]
KEY = "cache-key.txt"
NEEDS = {
    "kenya": ["kenya"],
    "hvtn505": ["hvtn505"],
    "vast": ["vast"],
    "chmi": ["mal071"],
    "differences": ["kenya", "hvtn505", "vast"],
    "second_look_kenya": ["kenya"],
    "second_look_gemlr": ["hvtn505", "vast"],
    "second_look_across": list(FILES),
}
"""The public files that each notebook reads."""


class ThisInterpreter(AsyncKernelManager):
    """Starts the kernel of the running Python, whatever other "python3" kernel the user has installed."""

    def __init__(self, **settings: Any):
        super().__init__(**settings)
        self.kernel_spec_manager = KernelSpecManager(kernel_dirs=[])
        if os.name == "posix":
            # A socket in a private folder, where TCP would be open to other users of the machine.
            self._sockets = tempfile.TemporaryDirectory()
            self.transport, self.ip = "ipc", str(Path(self._sockets.name, "kernel"))


def source(name: str) -> nbformat.NotebookNode:
    return nbformat.read(ROOT / "notebooks" / f"{name}.ipynb", as_version=4)


def inputs(name: str, p: Parameters, fetch: Fetch = fetch) -> list[Path | None]:
    """The data files that a run will read, downloaded if need be; None for one that cannot be had."""
    named = [value for part in (p, getattr(p, "chmi", None) or ()) for key, value in part if key != "out_dir"]
    own_file = getattr(p, "data_file", None) and name != "chmi"
    public = [] if own_file else [fetch(FILES[study]) for study in NEEDS.get(name, [])]
    return [*(value for value in named if isinstance(value, Path)), *public]


def cache_key(name: str, p: Parameters, fetch: Fetch = fetch) -> str:
    """Covers a notebook's code, parameters and data, srclib and the libraries' versions; not its prose."""
    code = [cell.source for cell in source(name).cells if cell.cell_type == "code"]
    library = [*PACKAGE.rglob("*.py"), *(PACKAGE / "report" / "templates").iterdir()]
    shipped = [path for path in (ROOT / "data").rglob("*.*") if path.name != "benchmarks.json"]
    digest = sha256(json.dumps([code, p.public(), library_versions(), sys.version]).encode())
    for path in [*sorted(library), *sorted(shipped), *inputs(name, p, fetch)]:
        digest.update(sha256(b"" if path is None else path.read_bytes()).digest())
    return digest.hexdigest()


def execute(name: str, p: Parameters) -> dict[str, bytes]:
    """Run a notebook; return its results, tables, figures, executed copy and report, by file name."""
    given = p.model_dump(mode="json", exclude_defaults=True, exclude={"out_dir"})
    with tempfile.TemporaryDirectory() as scratch:
        try:
            notebook = papermill.execute_notebook(
                source(name),
                None,
                given | {"out_dir": scratch},
                kernel_manager_class=ThisInterpreter,
                progress_bar={"desc": name, "leave": False, "disable": None},
                shutdown_kernel="immediate",
                # The working folder stays off the kernel's path, where a user's random.py would break it.
                extra_arguments=["--InteractiveShellApp.ignore_cwd=True", "--HistoryManager.enabled=False"],
            )
        except papermill.PapermillExecutionError as error:
            if error.ename == "InputError":
                raise InputError(error.evalue) from None
            raise RunError(f"The {name} notebook failed with {error.ename}: {error.evalue}") from None
        except DeadKernelError:
            raise RunError(f"The {name} notebook's process was killed, perhaps for lack of memory.") from None
        outputs = files.owned(Path(scratch))
    page.scrub(notebook, {key: value for key, value in p.public().items() if key in given})
    return outputs | {
        f"{name}.ipynb": nbformat.writes(notebook).encode(),
        "report.html": page.report(notebook),
    }


@contextmanager
def _supervised(workers: int) -> Iterator[ThreadPoolExecutor]:
    """Threads that each drive a kernel. However the block ends, no kernel or worker outlives it."""
    # The files were fetched before the kernels start, so a kernel need not wait for the network again.
    settings = {
        "SEROBOOK_OFFLINE": "1",
        "PYTHONSAFEPATH": "1",
        "OMP_NUM_THREADS": "1",
        "OPENBLAS_NUM_THREADS": "1",
    }
    environment = dict(os.environ)
    others = set(psutil.Process().children(recursive=True))
    pool = ThreadPoolExecutor(workers)
    os.environ.update(settings)
    logging.disable(logging.ERROR)
    try:
        yield pool
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
        while any(thread.is_alive() for thread in pool._threads):
            for child in set(psutil.Process().children(recursive=True)) - others:
                with suppress(psutil.Error):
                    child.kill()
            time.sleep(0.05)
        logging.disable(logging.NOTSET)
        os.environ.clear()
        os.environ.update(environment)


def run(name: str, p: Parameters, out: Path) -> dict[str, Any]:
    """Execute one notebook into a folder, and return its results."""
    files.check_free(out, ["results.json", "report.html", f"{name}.ipynb"])
    inputs(name, p)
    with _supervised(1) as pool:
        outputs = pool.submit(execute, name, p).result()
    files.publish(out, outputs)
    return json.loads(outputs["results.json"])


def run_all(plan: Mapping[str, Parameters], folder: Path, jobs: int | None) -> dict[str, dict[str, Any]]:
    """Bring `folder/name` up to date for each notebook of the plan, and return all their results."""
    # Several notebooks read each file, and a download that times out should do so only once.
    fetch_once = cache(fetch)
    keys = {name: cache_key(name, p, fetch_once).encode() for name, p in plan.items()}
    stale = []
    for name, key in keys.items():
        if files.whole_output(folder / name).get(KEY) == key:
            print(f"{name}: unchanged", flush=True)
        else:
            files.check_free(folder / name, ["results.json", "report.html", f"{name}.ipynb", KEY])
            stale.append(name)
    # Whole notebooks side by side keep the cores busier than one notebook's folds do.
    cores = jobs or cpu_count()
    side_by_side = max(min(cores, len(stale)), 1)

    def timed(name: str) -> tuple[str, dict[str, bytes], float]:
        print(f"{name}: running\n", end="", flush=True)
        started, p = time.perf_counter(), plan[name]
        outputs = execute(name, p.model_copy(update={"n_jobs": p.n_jobs or cores // side_by_side}))
        return name, outputs, time.perf_counter() - started

    with _supervised(side_by_side) as pool:
        for count, future in enumerate(as_completed([pool.submit(timed, name) for name in stale]), 1):
            name, outputs, seconds = future.result()
            files.publish(folder / name, outputs | {KEY: keys[name]})
            print(f"{name}: done in {seconds:.0f} s ({count} of {len(stale)})", flush=True)
    return {name: json.loads((folder / name / "results.json").read_bytes()) for name in plan}
