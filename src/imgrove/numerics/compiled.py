"""The one set of Numba options that all kernels share."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise. Full fastmath would also assume that infinities never occur.
_REORDER = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk."""
    return cast(Function, numba.njit(cache=True, nogil=True, fastmath=_REORDER)(function))


def inlined(function: Function) -> Function:
    """A step of a kernel, for which passing its arrays would cost more than the work."""
    return cast(Function, numba.njit(forceinline=True, fastmath=_REORDER)(function))
