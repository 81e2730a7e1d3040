"""The decorators behind every numba function.

Compiled code runs without numba's reference counting, which would otherwise cost two atomic
operations for each array of a state tuple at each call. So it cannot allocate: Python owns and
grows every array, scratch space included.
"""

import hashlib
from collections.abc import Callable
from contextlib import suppress
from functools import cache, wraps
from pathlib import Path
from typing import Any, TypeVar, cast

import numba

F = TypeVar("F", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parent.parent
_OPTIONS = {"_nrt": False, "error_model": "numpy", "no_cfunc_wrapper": True}


def kernel(function: F) -> F:
    """Compile an entry point: cached on disk, and without the GIL so that Kafka's heartbeats go on."""
    compiled = numba.njit(nogil=True, **_OPTIONS)(function)
    if not numba.config.DISABLE_JIT:
        with suppress(RuntimeError):  # no folder can be written to, so every start compiles
            compiled.enable_caching()
            # numba watches only the kernel's own file, and would keep stale code after a helper changed.
            # As part of the version, this is compared before types are unpickled that may be gone.
            compiled._cache._cache_file._version += _fingerprint(Path(function.__code__.co_filename).parent)
    return cast(F, compiled)


def hot_kernel(function: F) -> F:
    """Compile an entry point that is always given the same types, and contiguous arrays.

    numba spends up to 6 microseconds a call on the types of a model's state. Here it does so only once.
    """
    compiled: Any = kernel(function)
    entry = compiled if numba.config.DISABLE_JIT else None

    @wraps(function)
    def call(*arguments: Any) -> Any:
        nonlocal entry
        if entry is None:
            entry = compiled.compile(tuple(map(numba.typeof, arguments)))
        return entry(*arguments)

    return cast(F, call)


def inlined(function: F) -> F:
    """Compile a helper that only kernels call."""
    return cast(F, numba.njit(forceinline=True, no_cpython_wrapper=True, **_OPTIONS)(function))


def view(function: F) -> F:
    """Compile a helper that returns part of an array, which without reference counts no call may do."""
    return cast(F, numba.njit(inline="always", no_cpython_wrapper=True, **_OPTIONS)(function))


@cache
def _fingerprint(folder: Path) -> str:
    """A digest of the files that a kernel in this folder can draw on. `auto` and the other models share few."""
    models, auto = _PACKAGE / "models", _PACKAGE / "models" / "auto"
    if folder == auto:
        folders, more = [auto], [models / "base.py", models / "draws.py"]
    else:
        folders, more = [models, models / "shared"] if folder.is_relative_to(models) else [folder], []
    sources = [source for one in (*folders, _PACKAGE / "compiled") for source in sorted(one.glob("*.py"))]
    return hashlib.sha256(b"".join(source.read_bytes() for source in sources + more)).hexdigest()
