"""Settings that come from environment variables. A blank one counts as unset."""

import os

from pydantic import HttpUrl, TypeAdapter, ValidationError

from aepo.domain.errors import InvalidInputError


def text(name: str) -> str | None:
    return os.environ.get(name, "").strip() or None


def secret(name: str) -> str | None:
    value = text(name)
    if value and not (value.isascii() and value.isprintable()):
        raise InvalidInputError(f"{name} holds a character that an HTTP header can't carry")
    return value


def address(name: str, default: str) -> str:
    try:
        return str(HttpUrl(text(name) or default)).rstrip("/")
    except ValidationError:
        raise InvalidInputError(f"{name} must be a URL such as {default}") from None


def switch(name: str) -> bool:
    try:
        return TypeAdapter(bool).validate_python(text(name) or False)
    except ValidationError:
        raise InvalidInputError(f"{name} must be true or false, not {text(name)!r}") from None
