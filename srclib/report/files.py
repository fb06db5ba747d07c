"""Writing into a user's folder without ever touching a file that serobook did not write."""

import json
import signal
import tempfile
import threading
from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from hashlib import sha256
from pathlib import Path

from srclib.errors import InputError

MANIFEST = ".serobook-files.json"
"""Lists the files written to a folder, with their checksums."""


def _listed(folder: Path) -> dict[str, str]:
    try:
        return dict(json.loads((folder / MANIFEST).read_bytes())["serobook"])
    except FileNotFoundError:
        return {}
    except (ValueError, KeyError, TypeError):
        raise InputError(
            f"{folder / MANIFEST} is not serobook's list of its files. Choose another folder."
        ) from None


def owned(folder: Path) -> dict[str, bytes]:
    """The files that serobook wrote to a folder, and that nobody has changed since."""
    files = {}
    for name, checksum in _listed(folder).items():
        path = folder / name
        is_ours = path.is_file() and not path.is_symlink() and path.resolve().is_relative_to(folder.resolve())
        if is_ours and sha256(content := path.read_bytes()).hexdigest() == checksum:
            files[name] = content
    return files


def whole_output(folder: Path) -> dict[str, bytes]:
    """What serobook wrote to a folder; nothing if any of it has since been changed or removed."""
    files = owned(folder)
    return files if files.keys() == _listed(folder).keys() else {}


def check_free(folder: Path, names: Iterable[str]) -> None:
    """Refuse if writing these files would replace anything of the user's."""
    paths = {name: folder / name for name in names}
    for parent in {parent for path in paths.values() for parent in path.parents}:
        if parent.exists() and not parent.is_dir():
            raise InputError(f"{parent} is a file, where a folder is needed. Choose another --out.")
    ours = owned(folder)
    if taken := [
        str(path) for name, path in paths.items() if name not in ours and (path.exists() or path.is_symlink())
    ]:
        raise InputError(
            f"Will not overwrite {', '.join(taken[:5])}: serobook did not write it, or it has been changed "
            "since. Move it, or choose another --out."
        )


def publish(folder: Path, files: Mapping[str, bytes]) -> None:
    """Replace the previous output with these files. All are written aside, then renamed into place."""
    check_free(folder, files)
    obsolete = owned(folder).keys() - files.keys()
    manifest = {"serobook": {name: sha256(content).hexdigest() for name, content in files.items()}}
    contents = {**files, MANIFEST: json.dumps(manifest, indent=1).encode()}
    folder.mkdir(parents=True, exist_ok=True)
    with tempfile.TemporaryDirectory(dir=folder, prefix=".serobook-") as aside:
        for number, (name, content) in enumerate(contents.items()):
            Path(aside, str(number)).write_bytes(content)
            (folder / name).parent.mkdir(parents=True, exist_ok=True)
        with _uninterrupted():
            for number, name in enumerate(contents):
                Path(aside, str(number)).replace(folder / name)
            for name in obsolete:
                (folder / name).unlink()


@contextmanager
def _uninterrupted() -> Iterator[None]:
    """Ignore Ctrl-C for the instant of the renames, so that old and new files are never left mixed."""
    stops = (signal.SIGINT, signal.SIGTERM) if threading.current_thread() is threading.main_thread() else ()
    handlers = {stop: signal.signal(stop, signal.SIG_IGN) for stop in stops}
    try:
        yield
    finally:
        for stop, handler in handlers.items():
            signal.signal(stop, handler)
