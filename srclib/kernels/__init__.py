"""Compiled inner loops. They check nothing: the estimators that call them do."""

from collections.abc import Callable
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba

_FOLDER = Path(__file__).parent
# numba does not notice when a kernel's callee in another file changes, so the cache is keyed on them all.
_VERSION = sha256(b"".join(path.read_bytes() for path in sorted(_FOLDER.glob("*.py")))).hexdigest()[:12]


def kernel(function: Callable[..., Any]) -> Callable[..., Any]:
    """Compile a function on first use and keep it on disk. Sums may be reordered, so that they vectorise."""
    configured = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = str(Path(configured or _FOLDER / "__pycache__", _VERSION))
    try:
        compile_ = numba.njit(cache=True, error_model="numpy", fastmath={"reassoc", "contract", "nsz"})
        return compile_(function)
    finally:
        numba.config.CACHE_DIR = configured
