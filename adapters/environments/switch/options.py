"""The options that a task of the pipeline accepts. None of them names a file."""

from collections.abc import Mapping
from dataclasses import replace
from functools import cache
from numbers import Real
from statistics import fmean, median
from typing import Annotated, Any, Literal

from pydantic import AfterValidator, BeforeValidator, Field, ValidationError, create_model

from aepo.adapters.environments.switch.codec import PipelineCodec
from aepo.adapters.schemas.base import Message, Schema, first_problem, quoted
from aepo.adapters.schemas.codec import WholeNumber
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.environments.switch.decisions import STEP_SECONDS, Decisions
from aepo.domain.environments.switch.scenario import Incidents, RecordedSecond, Scenario, exactly
from aepo.domain.environments.switch.task import PipelineTask
from aepo.domain.errors import InvalidInputError
from aepo.domain.numbers import Range

MOST_PARTITIONS, MOST_RECORDED_SECONDS = 4096, 86_400
MOST_STEPS = MOST_RECORDED_SECONDS // STEP_SECONDS
USUAL_STEPS = Scenario().steps
_LONG = 86_400.0
LIMITS = {
    "partitions": (1, MOST_PARTITIONS),
    "concurrency": (1e-3, 1e9),
    "downstream": (0, 3600),
    "own": (1e-9, 3600),
    "crowding": (0, 3600),
    "coherence": (0, 3600),
    "start_delay": (0, _LONG),
    "rebalance": (0, _LONG),
    "stagger": (0, 100),
    "commit_interval": (0, 3600),
    "skew": (1, 1e6),
    "cooperative": (0, 1),
    "consumers": (1, MOST_PARTITIONS),
    "staffing": (0, 1),
    "rate": (1e-6, 1e12),
    "utilisation": (0.01, 10),
    "patience": (0.1, 3600),
    "persistence": (0, 0.99),
    "bank_headroom": (0.1, 1e6),
    "false_alarms": (0, 10),
    "fraud_loss": (0, 100),
    "consumer_price": (0, 10),
    "shard_price": (0, 10),
    "calm_s": (0, _LONG),
    "incident_s": (1, _LONG),
    "ramp_s": (1, _LONG),
    "sale_size": (0, 32),
    "botnet_size": (0, 32),
    "disguise": (0, 1),
    "slowdown": (0.1, 32),
    "bank_capacity": (0.01, 100),
    "bank_errors": (0, 0.99),
    "stall_s": (1, _LONG),
    "drift": (0, 1),
}
"""The least and the most of each number that can be set, or given as a range."""
_WHOLE = ("partitions", "consumers")
_GROUPS = ("site", "business", "timing")
_FILES = ("site", "mapping", "intervals")

_Rate = Annotated[float, Field(ge=0, le=1e12, strict=True)]
_Seconds = Annotated[float, Field(ge=-3600, le=3600, strict=True)]
_Flag = Annotated[bool, Field(strict=True)]


def _range(name: str) -> Any:
    least, most = LIMITS[name]

    def ends(given: object) -> object:
        pair = tuple(given) if isinstance(given, list | tuple) else (given, given)
        kinds = all(isinstance(end, Real) and not isinstance(end, bool) for end in pair)
        if not (kinds and len(pair) == 2 and least <= pair[0] <= pair[1] <= most):
            raise ValueError(
                f"must be a number from {least:g} to {most:g}, or two with the lower first,"
                f" not {quoted(given)}"
            )
        if name in _WHOLE and (pair[0] % 1 or pair[1] % 1):
            raise ValueError(f"must be whole, not {quoted(given)}")
        if name == "cooperative" and pair[0] != pair[1]:
            raise ValueError("is one chance, not a range")
        return float(pair[0]), float(pair[1])

    return Annotated[tuple[float, float], BeforeValidator(ends)] | None, None


def _no_path(given: object) -> object:
    if isinstance(given, str):
        raise ValueError("a file can be named only in Python or on the command line")
    return given


def _some_share(shares: list[float]) -> list[float]:
    if sum(shares) < 1e-9:
        raise ValueError("must not all be zero")
    return shares


class _Recording(Schema):
    model_config = Message.model_config | {"strict": False}

    offered: list[_Rate] = Field(min_length=STEP_SECONDS, max_length=MOST_RECORDED_SECONDS)
    slower: list[_Seconds] | None = Field(None, max_length=MOST_RECORDED_SECONDS)
    first_lag: _Rate = 0.0


@cache
def _model() -> type[Any]:
    """Built on first use, since it would slow the start."""
    shares = Annotated[
        list[_Rate], Field(min_length=1, max_length=MOST_PARTITIONS), AfterValidator(_some_share)
    ]
    fields: dict[str, Any] = {
        "steps": Annotated[WholeNumber, Field(ge=1, le=MOST_STEPS)],
        "fraud": _Flag,
        "retries": _Flag,
        "late": _Flag,
        "noise": Annotated[float, Field(ge=0, le=1.5, strict=True)],
        "incidents": list[Literal[Incidents._fields]],  # type: ignore[valid-type]
        "hold": dict[str, WholeNumber],
        "shares": shares,
        "recording": Annotated[_Recording, BeforeValidator(_no_path)],
    }
    optional = {name: (kind | None, None) for name, kind in fields.items()}
    ranges = {name: _range(name) for name in LIMITS}
    every: dict[str, Any] = optional | ranges
    return create_model("Options", __base__=Schema, **every)


def _parsed(options: Mapping[str, Any]) -> dict[str, Any]:
    """As JSON values."""
    for name in _FILES:
        if name in options:
            raise InvalidInputError(
                f"option {name}: files can be named only in Python or on the command line;"
                " give the site's numbers as options instead"
            )
    try:
        return dict(_model().model_validate(options).model_dump(mode="json", exclude_none=True))
    except ValidationError as error:
        raise InvalidInputError(f"option {first_problem(error)}") from None


def _held(scenario: Scenario, hold: Mapping[str, int]) -> Scenario:
    try:
        held = PipelineCodec().parse_action(hold, None)
    except InvalidInputError as error:
        raise InvalidInputError(f"option hold.{error}") from None
    return scenario._replace(held=held, holding=sum(1 << Decisions._fields.index(n) for n in hold))


def _recorded(scenario: Scenario, given: Mapping[str, Any]) -> Scenario:
    offered = given["offered"]
    slower = given.get("slower", [0.0] * len(offered))
    if len(slower) != len(offered):
        raise InvalidInputError("option recording: offered and slower must be equally long")
    if not (usual := median(offered) or fmean(offered)) >= LIMITS["rate"][0]:
        raise InvalidInputError("option recording: it has no traffic")
    return scenario._replace(
        recording=tuple(map(RecordedSecond, offered, slower)),
        first_lag=given["first_lag"],
        steps=min(USUAL_STEPS, len(offered) // STEP_SECONDS),
        site=scenario.site._replace(rate=exactly(usual)),
    )


def _changed(scenario: Scenario, given: Mapping[str, Any]) -> Scenario:
    if "recording" in given:
        scenario = _recorded(scenario, given["recording"])
    if "hold" in given:
        scenario = _held(scenario, given["hold"])
    if "incidents" in given:
        kinds = Incidents._make(kind in given["incidents"] for kind in Incidents._fields)
        scenario = scenario._replace(incidents=kinds)
    changes = {n: given[n] for n in ("steps", "fraud", "retries", "late", "noise") if n in given}
    for name in _GROUPS:
        group = getattr(scenario, name)
        ranges = {each: Range(*given[each]) for each in group._fields if each in given}
        changes[name] = group._replace(**ranges)
    if "shares" in given:
        changes["shares"] = shares = tuple(given["shares"])
        if given.get("partitions", [len(shares)] * 2) != [len(shares)] * 2:
            raise InvalidInputError(f"option partitions must be {len(shares)}, as the shares are")
        changes["site"] = changes["site"]._replace(partitions=exactly(float(len(shares))))
    scenario = scenario._replace(**changes)
    if scenario.recording and (most := len(scenario.recording) // STEP_SECONDS) < scenario.steps:
        raise InvalidInputError(f"option steps: the recording holds only {most}")
    return scenario


def configure_pipeline(
    tasks: tuple[PipelineTask, ...], task: AnyTask, options: Mapping[str, Any]
) -> PipelineTask:
    """New options are added to those that the task already has."""
    chosen = {**task.options(), **_parsed(options)}
    plain = next(each for each in tasks if each.name == task.name)
    return replace(plain, scenario=_changed(plain.scenario, chosen), chosen=chosen)
