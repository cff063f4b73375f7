"""The one way that gazeflow compiles a function."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import register_jitable

F = TypeVar("F", bound=Callable[..., Any])


class _LeanCache(FunctionCache):  # type: ignore[misc]
    """Numba's own cache sets up the whole compiler, and SciPy, only to load finished code."""

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        with self._guard_against_spurious_io_errors():
            return self._load_overload(signature, context)


def kernel(function: F) -> F:
    """Compile with Numba on the first call, and keep the machine code on disk."""
    compiled = numba.njit(nogil=True, no_cfunc_wrapper=True, error_model="numpy")(function)
    compiled._cache = _LeanCache(function)
    return cast(F, compiled)


def helper(function: F) -> F:
    """For a function that only kernels call, which compiles faster without a way in from Python."""
    return cast(F, register_jitable(error_model="numpy", no_cfunc_wrapper=True)(function))
