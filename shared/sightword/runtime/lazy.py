"""A cached property with no lock.

Before Python 3.12, that of `functools` has one for all instances, so searches would take turns.
"""

import sys
from collections.abc import Callable
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING or sys.version_info >= (3, 12):
    from functools import cached_property as lazy
else:

    class lazy:
        def __init__(self, compute: Callable[[Any], Any]) -> None:
            self._compute, self.__doc__ = compute, compute.__doc__

        def __get__(self, instance: Any, owner: type) -> Any:
            value = instance.__dict__[self._compute.__name__] = self._compute(instance)
            return value


__all__ = ["lazy"]
