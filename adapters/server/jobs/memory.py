"""What the jobs' process keeps between requests, within a size. Nothing goes to disk."""

import sys
from collections.abc import Callable, Hashable, Mapping
from contextlib import suppress
from dataclasses import is_dataclass
from threading import Lock
from typing import Any, TypeVar

import numpy as np
from cachetools import TTLCache

KEPT_SECONDS = 30 * 60

Value = TypeVar("Value")


def _bytes_in(value: Any) -> int:
    if isinstance(value, np.ndarray):
        return value.nbytes
    parts: Any = ()
    if is_dataclass(value):
        parts = vars(value).values()
    elif isinstance(value, Mapping):
        parts = value.values()
    elif isinstance(value, list | tuple):
        parts = value
    return sys.getsizeof(value) + sum(map(_bytes_in, parts))


class BoundedMemory:
    """It forgets what is old, and what was used longest ago when it is full."""

    def __init__(self, most_bytes: int) -> None:
        self._values = TTLCache[Hashable, Any](most_bytes, KEPT_SECONDS, getsizeof=_bytes_in)
        self._lock = Lock()

    def recall(self, key: Hashable) -> Any:
        with self._lock:
            self._values.expire()
            return self._values.get(key)

    def remembered(self, key: Hashable, make: Callable[[], Value]) -> Value:
        value: Value | None = self.recall(key)
        if value is None:
            value = make()
            with self._lock, suppress(ValueError):  # It is larger than all the room there is.
                self._values[key] = value
        return value
