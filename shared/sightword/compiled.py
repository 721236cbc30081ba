"""How inner loops are compiled."""

from collections.abc import Callable
from typing import Any, TypeVar, cast

import numba
from numba.extending import intrinsic

F = TypeVar("F", bound=Callable[..., Any])


def kernel(function: F) -> F:
    """Compile once, cache on disk, and release the GIL so that threads use every core."""
    options = {"cache": True, "nogil": True, "fastmath": _FAST_MATH, "error_model": "numpy"}
    return cast(F, numba.njit(**options)(function))


# Enough freedom to vectorise sums, while infinity and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


@intrinsic
def popcount(context: Any, value: Any) -> Any:
    """The number of set bits in a uint64, by the processor's own instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate
