"""Reads an audit trail back, a line at a time."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Annotated, Any, Literal

from pydantic import BaseModel, ConfigDict, Field, TypeAdapter, ValidationError

from aepo.adapters.schemas.base import first_problem
from aepo.application.research.episodes.replay import Entry, Opening
from aepo.domain.errors import InvalidInputError

MAX_LINE_CHARACTERS = 16 * 2**20


class _Line(BaseModel):
    model_config = ConfigDict(extra="allow", strict=True)

    version: Literal[1]
    episode_id: str


class _Reset(_Line):
    event: Literal["reset"]
    env: str
    task: str
    options: dict[str, Any]
    seed: int


class _Step(_Line):
    event: Literal["step"]
    action: dict[str, Any]


class _Close(_Line):
    event: Literal["close"]


_ANY_LINE: TypeAdapter[_Reset | _Step | _Close] = TypeAdapter(
    Annotated[_Reset | _Step | _Close, Field(discriminator="event")]
)


def _entry(number: int, text: str) -> Entry:
    if len(text) >= MAX_LINE_CHARACTERS:
        raise InvalidInputError(f"line {number} is longer than {MAX_LINE_CHARACTERS:,} characters")
    try:
        line = _ANY_LINE.validate_json(text)
    except ValidationError as error:
        raise InvalidInputError(
            f"line {number} is no audit record: {first_problem(error)}"
        ) from None
    entry = Entry(number, line.episode_id, line.model_extra or {})
    if isinstance(line, _Reset):
        return entry._replace(opening=Opening(line.env, line.task, line.options, line.seed))
    return entry._replace(action=line.action) if isinstance(line, _Step) else entry


def read_trail(path: Path) -> Iterator[Entry]:
    try:
        with path.open(encoding="utf-8-sig") as file:
            lines = enumerate(iter(partial(file.readline, MAX_LINE_CHARACTERS), ""), 1)
            yield from (_entry(number, text) for number, text in lines if text.strip())
    except OSError as error:
        raise InvalidInputError(f"cannot read {path}: {error.strerror}") from None
    except UnicodeDecodeError:
        raise InvalidInputError(f"{path} is not UTF-8 text") from None
