"""Reads the small TOML files that users write."""

import re
import tomllib
from pathlib import Path
from typing import Any

from aepo.adapters.storage.nesting import MAX_DEPTH, refuse_deep_nesting, too_deep
from aepo.domain.errors import InvalidInputError

MAX_CHARACTERS = 1_000_000

_STRING_OR_COMMENT = re.compile(
    r'"{3}(?:[^\\]|\\.?)*?(?:"{3,5}|\Z)'
    r"|'{3}.*?(?:'{3,5}|\Z)"
    r'|"(?:[^"\\\n]|\\.?)*+"?'
    r"|'[^'\n]*+'?"
    r"|#[^\n]*",
    re.DOTALL,
)
_LONG_KEY = re.compile(rf"(?:\.[\w \t-]++){{{MAX_DEPTH}}}")


def read_small_text(path: Path, most: int = MAX_CHARACTERS) -> str:
    """A file of settings, with its line endings as they are."""
    try:
        with path.open(encoding="utf-8-sig", newline="") as file:
            text = file.read(most + 1)
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text, as it must be") from None
    if len(text) > most:
        raise InvalidInputError(f"{path} is longer than {most:,} characters")
    return text


def parse_toml(text: str, name: object) -> dict[str, Any]:
    text = re.sub(r"\r\n?", "\n", text)
    # The parser's time and memory grow with the square of a dotted key's length.
    if _LONG_KEY.search(_STRING_OR_COMMENT.sub("_", text)):
        raise too_deep(name)
    try:
        document = tomllib.loads(text)
    except ValueError as error:
        raise InvalidInputError(f"{name} is not valid TOML: {error}") from None
    except RecursionError:
        raise too_deep(name) from None
    refuse_deep_nesting(document, name)
    return document


def read_toml(path: Path) -> dict[str, Any]:
    return parse_toml(read_small_text(path), path)
