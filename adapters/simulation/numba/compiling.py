"""Makes plain functions compilable from outside, and compiles loops that call them."""

import hashlib
import inspect
import pkgutil
from collections.abc import Callable, Iterable, Iterator
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any

import numba
from numba.extending import register_jitable

from aepo.adapters.simulation.numba.disk_cache import keep_on_disk
from aepo.domain import numbers

# No fast-math: compiled and interpreted episodes agree to the last bit.
_OPTIONS: dict[str, Any] = {"error_model": "numpy", "no_cfunc_wrapper": True}


@cache
def inlined(function: Callable[..., Any]) -> Any:
    """Lets compiled code call a function. Only a loop with no calls left in it is vectorised."""
    return register_jitable(forceinline=True, **_OPTIONS)(function)


def _modules_in(name: str) -> Iterator[ModuleType]:
    yield (module := import_module(name))
    for child in pkgutil.iter_modules(getattr(module, "__path__", ())):
        yield from _modules_in(f"{name}.{child.name}")


def _digest(text: str, files: Iterable[str | Path]) -> str:
    parts = [text.encode(), *(Path(file).read_bytes() for file in files)]
    return hashlib.sha256(b"\0".join(parts)).hexdigest()[:16]


class Compiler:
    """Compiles loops over the functions of the named modules and packages.

    The result is kept on disk until their source, or the loop's own file, changes. A loop that
    closes over anything else must describe it in `variant`.
    """

    def __init__(self, *modules: str, variant: str = "") -> None:
        names = sorted({*modules, numbers.__name__})
        sources = [module for name in names for module in _modules_in(name)]
        for module in sources:
            for _, function in inspect.getmembers(module, inspect.isfunction):
                if function.__module__ == module.__name__:
                    inlined(function)
        files = [Path(inspect.getfile(module)) for module in sources]
        files += sorted(Path(__file__).parent.glob("*.py"))
        self._fingerprint = _digest(f"{names}{variant}", files)

    def inlined(self, function: Callable[..., Any]) -> Any:
        """A helper that becomes part of the loop that calls it."""
        return inlined(self._fingerprinted(function))

    def separate(self, function: Callable[..., Any]) -> Any:
        """A helper that stays a function, so that it can give LLVM hints of its own."""
        return register_jitable(**_OPTIONS)(self._fingerprinted(function))

    def entry_point(self, function: Callable[..., Any]) -> Any:
        """A function that Python calls. It is compiled, or loaded, on the first call."""
        dispatcher = numba.njit(self._fingerprinted(function), nogil=True, **_OPTIONS)
        keep_on_disk(dispatcher, function)
        return dispatcher

    def _fingerprinted(self, function: Callable[..., Any]) -> Callable[..., Any]:
        # The name is the cache's key. It is the linker's too, which would otherwise take one
        # environment's cached loop for another's.
        function.__qualname__ += f"_{_digest(self._fingerprint, [inspect.getfile(function)])}"
        return function
