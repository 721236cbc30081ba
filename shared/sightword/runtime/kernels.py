"""How inner loops are compiled and run."""

import itertools
import logging
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from typing import Any, ClassVar, TypeVar, cast

import numba
import numpy as np
from llvmlite import ir
from numba.core import cgutils
from numba.core.caching import FunctionCache
from numba.core.runtime import rtsys
from numba.extending import intrinsic

from sightword.runtime import compiling

F = TypeVar("F", bound=Callable[..., Any])


# An intrinsic is called without its first argument, which its declared type does not show.
_instruction = cast(Callable[[Any], Callable[..., Any]], intrinsic)


def kernel(function: F) -> F:
    """Compile once, cache on disk, and release the GIL so that threads use every core."""
    options: Any = {"fastmath": _FAST_MATH, "error_model": "numpy", "no_cfunc_wrapper": True}
    compiled: Any = numba.njit(nogil=True, **options)(function)
    try:
        compiled._cache = _Cache(function)
    except RuntimeError:  # numba found no folder to write to
        _warn_of_no_cache()
    return cast(F, compiled)


def _name_of(function: Callable[..., Any]) -> str:
    return f"{function.__module__}.{function.__name__}"


@cache
def _warn_of_no_cache() -> None:
    logging.getLogger(__name__).warning(
        "compiled code cannot be kept, so every start is slow: set NUMBA_CACHE_DIR to a folder "
        "that this user can write to"
    )


class _Cache(FunctionCache):
    """numba's own first loads all that compiling needs, which adds a tenth to a command's time.

    This rests on private parts of numba, which is why pyproject.toml bounds its version.
    """

    compiled_anything = False
    loaded: ClassVar[list[tuple[str, Any]]] = []

    def load_overload(self, signature: Any, context: Any) -> Any:
        rtsys.initialize(context)
        if (loaded := self._load_overload(signature, context)) is None:
            compiling.help_with(_name_of(self._py_func), self.cache_path)
        else:
            self.loaded.append((_name_of(self._py_func), signature))
        return loaded

    def save_overload(self, signature: Any, data: Any) -> None:
        _Cache.compiled_anything = True
        with suppress(OSError):  # on a full disk, a kernel works all the same
            super().save_overload(signature, data)


def called() -> list[str]:
    """Lines for `kernels.txt`: those that Python has called, in order, if all were cached."""
    return [text for text in itertools.starmap(compiling.line, _Cache.loaded) if text]


def is_first_run() -> bool:
    """Whether this process had to compile something, as the first after installing does."""
    return _Cache.compiled_anything


# Enough freedom to vectorise sums, while infinity and NaN keep their meaning.
_FAST_MATH = {"reassoc", "contract", "arcp", "nsz"}


def read_only(array: np.ndarray) -> np.ndarray:
    """A view like those of stored files; a kernel is compiled anew for each kind that it meets."""
    view = np.ascontiguousarray(array).view()
    view.flags.writeable = False
    return view


@_instruction
def popcount(context: Any, value: Any) -> Any:
    """The number of set bits in a uint64, by the processor's own instruction."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        return builder.ctpop(arguments[0])

    return numba.int64(numba.uint64), generate


@_instruction
def prefetch(context: Any, array: Any, index: Any) -> Any:
    """Ask for an element of a 1-D array to be brought into the cache. Any index is safe."""

    def generate(context: Any, builder: Any, signature: Any, arguments: Any) -> Any:
        data = context.make_array(array)(context, builder, arguments[0]).data
        address = builder.bitcast(builder.gep(data, [arguments[1]]), cgutils.voidptr_t)
        read, keep, of_data = (cgutils.int32_t(flag) for flag in (0, 3, 1))
        kind = ir.FunctionType(ir.VoidType(), [address.type, read.type, keep.type, of_data.type])
        function = cgutils.get_or_insert_function(builder.module, kind, "llvm.prefetch.p0")
        builder.call(function, [address, read, keep, of_data])
        return context.get_dummy_value()

    return numba.void(array, numba.intp), generate
