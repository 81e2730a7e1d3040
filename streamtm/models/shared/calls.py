"""Calling a kernel without working out its arguments' types again."""

from collections.abc import Callable
from functools import wraps
from typing import Any, TypeVar, cast

import numba

from streamtm.compiled.jit import kernel

F = TypeVar("F", bound=Callable[..., Any])


def hot_kernel(function: F) -> F:
    """Compile an entry point that is always given the same types, and contiguous arrays.

    numba spends some 2.5 microseconds a call on the types of a model's state, which is a quarter of the
    time that a block takes with few topics. Here it does so only once.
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
