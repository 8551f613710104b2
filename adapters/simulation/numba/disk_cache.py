"""Keeps compiled code in one folder for every checkout and installation of this user.

numba's own cache goes by a function's path and by that one file's contents. It would serve stale
code after a rule changed in another file, and would never find a closure again. Here a function's
name holds a fingerprint of all its source, and nothing else counts but its types and the processor.
"""

import pickle
from collections.abc import Callable
from contextlib import suppress
from hashlib import sha256
from pathlib import Path
from typing import Any

import numba
from numba.core import caching, serialize

from aepo.adapters.storage.atomic import write_atomically

_DIGEST_BYTES = sha256().digest_size


class _ByNameAlone:
    @classmethod
    def get_suitable_cache_subpath(cls, _py_file: str) -> str:
        return "aepo"

    def get_source_stamp(self) -> int:
        return 0


class _InNumbaCacheDir(_ByNameAlone, caching.UserProvidedCacheLocator): ...


class _InUsersCache(_ByNameAlone, caching.UserWideCacheLocator): ...


class _Storage(caching.CompileResultCacheImpl):
    # The first that is writable is used.
    _locator_classes = [_InNumbaCacheDir, _InUsersCache, caching.InTreeCacheLocator]  # noqa: RUF012


class _CheckedFiles:
    """One file for each signature, behind its digest: damaged machine code would crash us."""

    def __init__(self, folder: str, function: str) -> None:
        self._folder, self._function = Path(folder), function

    def path(self, key: object) -> Path:
        variant = sha256(f"{key}{numba.__version__}".encode()).hexdigest()[:16]
        return self._folder / f"{self._function}.{variant}.nbc"

    def load(self, key: object) -> Any:
        try:
            content = self.path(key).read_bytes()
        except OSError:
            return None
        digest, code = content[:_DIGEST_BYTES], content[_DIGEST_BYTES:]
        # numba's own format for compiled code, which only `save` writes here.
        return pickle.loads(code) if sha256(code).digest() == digest else None

    def save(self, key: object, data: object) -> None:
        code = serialize.dumps(data)
        write_atomically(self.path(key), sha256(code).digest() + code)


class _Cache(caching.FunctionCache):
    _impl_class = _Storage

    def __init__(self, function: Callable[..., Any]) -> None:
        super().__init__(function)  # type: ignore[no-untyped-call]
        self._cache_file: Any = _CheckedFiles(self.cache_path, self._impl.filename_base)

    def _index_key(self, sig: Any, codegen: Any) -> Any:
        return sig, codegen.magic_tuple()

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):  # A full disk only means that the next process compiles too.
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def keep_on_disk(dispatcher: Any, function: Callable[..., Any]) -> None:
    with suppress(RuntimeError):  # No folder is writable, so every process compiles for itself.
        dispatcher._cache = _Cache(function)


def is_on_disk(dispatcher: Any, signature: Any) -> bool:
    """Whether the function can be had without compiling it."""
    cache, context = dispatcher._cache, dispatcher.targetctx
    if not isinstance(cache, _Cache):
        return False
    return bool(cache._cache_file.path(cache._index_key(signature, context.codegen())).is_file())
