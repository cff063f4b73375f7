"""How gazeflow compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])

_LEAN = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}


class _LeanCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache sets up the whole compiler, and SciPy, only to load finished code."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: F) -> F:
    """Compile with Numba on the first call, and keep the machine code on disk."""
    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def lean_kernel(function: F) -> F:
    """A kernel for the live path, quick to load. It and its helpers cannot allocate arrays."""
    compiled = numba.njit(nogil=True, **_LEAN)(function)
    compiled._cache = _LeanCache(function)
    return cast(F, compiled)


def helper(function: F) -> F:
    """For a function that only lean kernels call, which then compiles faster."""
    return cast(F, register_jitable(**_LEAN)(function))
