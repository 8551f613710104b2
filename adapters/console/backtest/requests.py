"""The screen's jobs, and what each is asked."""

from typing import Literal, NamedTuple

from pydantic import Field

from aepo.adapters.console.forms.recording_request import RecordingRequest, Typed
from aepo.adapters.schemas.base import Message

MAX_RUNBOOKS = 5


class NamedText(Message):
    name: str = Field(max_length=255)
    text: str


class FitRequest(Message):
    recording: RecordingRequest
    partitions: Typed = ""
    start_delay: Typed = ""
    site: str | None = Field(None, description="A site file's text, to describe in place of a fit")


class SiteRequest(Message):
    recording: RecordingRequest
    site: str = Field(description="A site file's text")
    max_wait: Typed = ""
    start_consumers: Typed = ""


class CompareRequest(SiteRequest):
    runbooks: list[NamedText] = Field([], max_length=MAX_RUNBOOKS)
    planner: bool = Field(False, description="As `--policy planner`")
    min_consumers: Typed = Field("", description="For the planner")
    traffic: Typed = "1"
    part: int = Field(0, ge=0, description="Which recording, if the files hold several")
    first_look: bool = Field(False, description="One run of each new runbook, with no intervals")


class TuneRequest(SiteRequest):
    runbook: NamedText
    max_consumers: Typed = ""


class SaveRequest(CompareRequest):
    what: Literal["report", "zip"]
    also: list[NamedText] = Field([], max_length=4, description="More files for the zip")


class FleetRequest(Message):
    recording: RecordingRequest
    max_wait: Typed = ""
    traffic: Typed = "1"
    report: bool = Field(False, description="The report's file, in place of the view")


class ScreenJob(NamedTuple):
    name: str
    summary: str
    request_model: type[Message]
    function: str
    """As `module:name`, so that only the jobs' process imports it. It is given the request and a
    `RunningJob`, and returns JSON values."""
    long: bool
    """Whether it usually takes over a few seconds. Such jobs never take all the places."""
    holds_files: bool = False
    """Whether its request may be larger than is usual."""


def _job(name: str, summary: str, model: type[Message], module: str, long: bool) -> ScreenJob:
    function = f"{__package__}.{module}:{name}"
    return ScreenJob(name, summary, model, function, long, model is SaveRequest)


JOBS = (
    _job("example", "Get the example's files", Message, "texts", False),
    _job("recognise", "Tell a runbook from a mapping or a site", NamedText, "texts", False),
    _job(
        "read", "Guess a mapping, and plot what it reads", RecordingRequest, "reading_form", False
    ),
    _job("scan", "Scan every group, as `aepo scan` does", FleetRequest, "scanning", True),
    _job("fit", "Fit a site, as `aepo fit` does", FitRequest, "fitting", True),
    _job("compare", "Backtest runbooks on a site", CompareRequest, "comparing", False),
    _job("tune", "Tune a runbook, as `aepo tune` does", TuneRequest, "tuning", True),
    _job("save", "Make the report, or a zip of everything", SaveRequest, "saving", True),
)
