"""The one set of Numba options that all kernels share."""

import sys
from collections.abc import Callable
from contextlib import suppress
from typing import Any, TypeVar, cast

import numba
from numba.core import event

Function = TypeVar("Function", bound=Callable[..., Any])

# Reordering lets sums vectorise. Full fastmath would also assume that infinities never occur.
_REORDER = {"reassoc", "contract", "nsz"}


def kernel(function: Function) -> Function:
    """Compile on first use, and keep the machine code on disk if any of Numba's places takes it."""
    compiled = numba.njit(nogil=True, fastmath=_REORDER)(function)
    with suppress(RuntimeError):  # a read-only install, and no home to write to
        compiled.enable_caching()
    return cast(Function, compiled)


def inlined(function: Function) -> Function:
    """A step of a kernel, for which passing its arrays would cost more than the work."""
    return cast(Function, numba.njit(forceinline=True, fastmath=_REORDER)(function))


class _Notice(event.Listener):
    """Explains the wait to a person at a terminal."""

    given = False

    def on_start(self, compiling: Any) -> None:
        dispatcher = compiling.data["dispatcher"]
        is_ours = dispatcher.py_func.__module__.startswith("imgrove.")
        if is_ours and not self.given and sys.stderr and sys.stderr.isatty():
            self.given = True
            is_kept = dispatcher.stats.cache_path is not None
            advice = "This happens once." if is_kept else "To keep it, set NUMBA_CACHE_DIR."
            print(f"Compiling for this machine. {advice}", file=sys.stderr, flush=True)

    def on_end(self, compiling: Any) -> None:
        pass


event.register("numba:compile", _Notice())
