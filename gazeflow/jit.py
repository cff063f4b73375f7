"""How gazeflow compiles a function. Importing Numba is slow, so it waits until it is needed."""

from collections.abc import Callable
from functools import cache, wraps
from typing import Any, TypeVar, cast

F = TypeVar("F", bound=Callable[..., Any])

_LEAN = {"error_model": "numpy", "no_cfunc_wrapper": True, "_nrt": False}
_new_helpers: list[Callable[..., Any]] = []


def kernel(function: F) -> F:
    """Compile with Numba on the first call, and keep the machine code on disk."""
    import numba

    return cast(F, numba.njit(cache=True, nogil=True, error_model="numpy")(function))


def lean_kernel(function: F) -> F:
    """A kernel for the live path, quick to load. It and its helpers cannot allocate arrays."""
    return cast(F, wraps(function)(lambda *arguments: _lean(function)(*arguments)))


def helper(function: F) -> F:
    """For a function that only lean kernels call, which then compiles faster."""
    _new_helpers.append(function)
    return function


@cache
def _lean(function: Callable[..., Any]) -> Any:
    import numba
    from numba.core.caching import FunctionCache
    from numba.extending import register_jitable

    class LeanCache(FunctionCache):  # type: ignore[misc]
        """Numba's own cache sets up the whole compiler, and SciPy, only to load finished code."""

        def load_overload(self, signature: Any, context: Any) -> Any:
            with self._guard_against_spurious_io_errors():
                return self._load_overload(signature, context)

    while _new_helpers:
        register_jitable(**_LEAN)(_new_helpers.pop())
    compiled = numba.njit(nogil=True, **_LEAN)(function)
    compiled._cache = LeanCache(function)
    return compiled
