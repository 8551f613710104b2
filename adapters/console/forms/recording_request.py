"""What the backtest screen says of its recording: the files, and the user's corrections."""

from typing import Annotated, Literal

from pydantic import Field

from aepo.adapters.schemas.base import Message

MAX_FILES = 32

Typed = Annotated[str, Field(max_length=100)]
"""As the user typed it. The job reads it, so that a refusal can name the control."""
FileName = Annotated[str, Field(min_length=1, max_length=255, pattern=r"^[^/\x00-\x1f]+$")]


class NamedFile(Message):
    name: FileName = Field(description="For messages and commands. It is never opened")
    id: str = Field(max_length=64, description="From POST /backtest/files")


class MeasureChoice(Message):
    """What is left out stays as it was guessed."""

    field: str | None = Field(None, alias="from", description="Empty if it wasn't recorded")
    constant: Typed | None = None
    kind: Literal["offset", "counter", "rate", "increase"] | None = None
    unit: Typed | None = None


class RecordingRequest(Message):
    files: list[NamedFile] = Field(min_length=1, max_length=MAX_FILES)
    mapping: str | None = Field(None, description="A mapping file's text, in place of the guesses")
    cells: dict[
        Literal["time", "timezone", "day_first", "decimal", "encoding", "stale_after"], str | bool
    ] = Field({}, description="Changes to the mapping's top keys. An empty one is left out")
    measures: dict[Typed, MeasureChoice] = Field({})
    group: str | None = None
    zone: Typed | None = Field(None, description="The browser's, which is the first guess")
