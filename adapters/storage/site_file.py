"""The site file: TOML that is meant to be read, edited and committed."""

from collections.abc import Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import Annotated, Any, Literal, Self

import tomlkit
from pydantic import BaseModel, ConfigDict, Field, JsonValue, ValidationError, model_validator

from aepo.adapters.storage.atomic import write_atomically
from aepo.adapters.storage.toml_file import parse_toml, read_small_text
from aepo.application.diagnostics import Code, Diagnostic, Severity
from aepo.application.pipeline.findings import findings
from aepo.application.pipeline.fit.blind_spots import CODES
from aepo.application.pipeline.fitted_site import (
    LOWER_BOUND,
    MAX_PARTITIONS,
    MEANINGS,
    UNITS,
    Draw,
    Estimate,
    FittedSite,
    HeldOut,
    Origin,
    Recorded,
    labels,
)
from aepo.application.pipeline.settings import SETTINGS, read_settings
from aepo.domain.errors import InvalidInputError

MAX_CHARACTERS = 100_000_000
"""A site takes under 10,000, so this holds as many groups as can be followed at once."""
VERSION = 2
STORED_WARNING = Code("stored-warning", "{sentence}")
"""Version 1 kept only the sentences."""
_SECONDS = {"min": 60.0, "s": 1.0, "ms": 1e-3, "us": 1e-6, "ns": 1e-9}
_HEADER = """\
# A pipeline's numbers, written by `aepo fit`. Edit a value to ask what if; its interval moves
# with it. An interval holds the truth about nine times in ten, and can be edited too.
"""
_ABOVE_ZERO = ("concurrency", "own", "skew")
_EVEN = Estimate(1.0, 1.0, 1.0, Origin.FITTED)

_Amount = Annotated[float, Field(ge=0, le=1e12, strict=True)]


class _Table(BaseModel):
    model_config = ConfigDict(extra="forbid", allow_inf_nan=False)


class _Number(_Table):
    value: _Amount
    unit: str
    interval: tuple[_Amount, _Amount] | None = None
    source: Origin = Origin.GIVEN

    def estimate(self, name: str) -> Estimate:
        units = _SECONDS if UNITS[name] == "s" else {UNITS[name]: 1.0}
        if self.unit not in units:
            raise ValueError(f"{name}'s unit must be {' or '.join(units)}, not {self.unit!r}")
        low, high = self.interval or (self.value, self.value)
        if low > high:
            raise ValueError(f"{name}'s interval must give its low end first")
        if name in _ABOVE_ZERO and not min(low, self.value) > 0:
            raise ValueError(f"{name} and its interval must be above 0")
        value, low, high = (_tidy(each * units[self.unit]) for each in (self.value, low, high))
        return Estimate(value, low, high, self.source)


class _Draws(_Table):
    columns: list[str]
    rows: Annotated[list[list[_Amount]], Field(min_length=1, max_length=1000)]
    shares: list[_Amount] | None = None
    heat: list[list[Annotated[float, Field(ge=0, le=1)]]] | None = None

    def draws(self) -> tuple[Draw, ...]:
        heat = self.heat or [[]] * len(self.rows)
        whole = len(heat) == len(self.rows) and all(len(row) == len(UNITS) for row in self.rows)
        if not whole or sorted(self.columns) != sorted(UNITS):
            raise ValueError("draws is damaged; delete that table, or fit again")
        draws = tuple(
            Draw(dict(zip(self.columns, row, strict=True)), tuple(its_heat))
            for row, its_heat in zip(self.rows, heat, strict=True)
        )
        if not all(draw.numbers[name] for draw in draws for name in _ABOVE_ZERO):
            raise ValueError("draws is damaged; delete that table, or fit again")
        return draws


class _Diagnostic(_Table):
    code: str
    severity: Severity
    subject: str = ""
    message: str
    figures: dict[str, JsonValue] = {}

    def diagnostic(self) -> Diagnostic:
        """The stored message stands in where today's wording doesn't fit the stored figures."""
        with suppress(LookupError, TypeError, ValueError, OverflowError):
            known = Diagnostic(CODES[self.code], self.severity, self.subject, self.figures)
            if known.message:
                return known
        as_stored = Code(self.code, self.message.replace("{", "{{").replace("}", "}}"))
        return Diagnostic(as_stored, self.severity, self.subject, self.figures)


class _Site(_Table):
    series: dict[str, str] = {}
    partitions: Annotated[int, Field(ge=1, le=MAX_PARTITIONS, strict=True)]
    topics: dict[str, Annotated[int, Field(ge=1, le=MAX_PARTITIONS, strict=True)]] = {}
    protocol: Literal["eager", "cooperative", "consumer"] = "eager"
    protocol_source: Origin = Origin.GIVEN
    speed_from: Annotated[str, Field(max_length=40)] | None = None
    settings: dict[str, Any] = {}
    shares: list[_Amount] | None = None
    model_error: Annotated[float, Field(ge=0, le=3, strict=True)] = 0.1
    warnings: list[str] = []
    diagnostics: list[_Diagnostic] = []
    numbers: dict[str, _Number]
    recorded: Recorded | None = None
    held_out: HeldOut | None = None
    draws: _Draws | None = None

    @model_validator(mode="after")
    def _is_whole(self) -> Self:
        self.fitted()
        return self

    def fitted(self) -> FittedSite:
        wanted = [name for name in UNITS if name != "skew" or self.shares is None]
        if missing := [name for name in wanted if name not in (*self.numbers, "skew")]:
            raise ValueError(f"numbers lacks {', '.join(missing)}")
        if unknown := [name for name in self.numbers if name not in wanted]:
            raise ValueError(
                f"numbers has {', '.join(unknown)}, but takes only {', '.join(wanted)}"
            )
        if self.shares is not None and not (
            0 < len(self.shares) <= MAX_PARTITIONS and any(self.shares)
        ):
            raise ValueError("shares needs a number for each partition, not all 0")
        if len(self.topics) > 1 and sum(self.topics.values()) != len(self.shares or ()):
            raise ValueError("topics must add up to the number of shares; edit only partitions")
        unbacklogged = self.recorded is not None and self.recorded.backlogged_consumers is None
        site = FittedSite(
            series=self.series,
            partitions=self.partitions,
            shares=None if self.shares is None else tuple(self.shares),
            fitted_shares=tuple(self.draws.shares) if self.draws and self.draws.shares else None,
            topics=self.topics,
            protocol=self.protocol,
            protocol_source=self.protocol_source,
            speed_from=self.speed_from or (LOWER_BOUND if unbacklogged else "backlog"),
            estimates={"skew": _EVEN}
            | {name: self.numbers[name].estimate(name) for name in self.numbers},
            draws=self.draws.draws() if self.draws else (),
            model_error=self.model_error,
            recorded=self.recorded,
            held_out=self.held_out,
            diagnostics=(
                *(STORED_WARNING(sentence=sentence) for sentence in self.warnings),
                *(each.diagnostic() for each in self.diagnostics),
            ),
        )
        for name, value, source in _settings_in(self.settings):
            try:
                site = site.with_settings(read_settings({name: value}), source)
            except InvalidInputError as error:
                raise ValueError(str(error)) from None
        return site


def _settings_in(table: dict[str, Any], before: str = "") -> Iterator[tuple[str, Any, Origin]]:
    """TOML reads a name with dots and no quotes as tables within tables."""
    for name, entry in table.items():
        if not isinstance(entry, dict):
            yield before + name, entry, Origin.GIVEN
        elif "value" in entry and entry.keys() <= {"value", "source"}:
            yield before + name, entry["value"], Origin(entry.get("source", Origin.GIVEN))
        else:
            yield from _settings_in(entry, f"{before}{name}.")


class _File(_Table):
    version: int
    site: Annotated[list[_Site], Field(min_length=1)]


def _tidy(value: float) -> float:
    """Takes off what a change of unit adds in the last bits."""
    return float(f"{value:.12g}")


def read_sites(path: Path) -> list[FittedSite]:
    return sites_in(read_small_text(path, MAX_CHARACTERS), path)


def sites_in(text: str, path: object) -> list[FittedSite]:
    """`path` names the text in errors."""
    document = parse_toml(text, path)
    if (version := document.get("version")) not in range(1, VERSION + 1):
        has = "has no version" if version is None else f"has version {version!r}"
        raise InvalidInputError(
            f"{path} {has}; a site file that this AEPO reads has version = 1 or 2"
        )
    try:
        sites = [site.fitted() for site in _File.model_validate(document).site]
    except ValidationError as error:
        first = error.errors()[0]
        where = ".".join(str(part + 1 if type(part) is int else part) for part in first["loc"])
        unknown = first["type"] in ("extra_forbidden", "unexpected_keyword_argument")
        why = "unknown key" if unknown else first["msg"].removeprefix("Value error, ")
        raise InvalidInputError(f"{path}: {where}: {why}") from None
    seen = set()
    for site in sites:
        if (key := frozenset(site.series.items())) in seen:
            raise InvalidInputError(f"{path} has two sites for {labels(site.series)}")
        seen.add(key)
    return sites


def sites_text(sites: Sequence[FittedSite]) -> str:
    text = f"{_HEADER}version = {VERSION}\n" + "".join(map(_site_text, sites))
    if len(text) > MAX_CHARACTERS:
        raise InvalidInputError(
            f"{len(sites)} sites would take over {MAX_CHARACTERS:,} characters; fit fewer at a time"
        )
    return text


def write_sites(path: Path, sites: Sequence[FittedSite]) -> None:
    try:
        write_atomically(path, sites_text(sites).encode())
    except OSError as error:
        raise InvalidInputError(f"cannot write {path}: {error.strerror}") from None


def _toml(value: Any) -> str:
    if isinstance(value, dict):
        pairs = (f"{tomlkit.key(key).as_string()} = {_toml(each)}" for key, each in value.items())
        return f"{{ {', '.join(pairs)} }}"
    return str(tomlkit.item(value).as_string())


def _pairs(table: dict[str, Any]) -> list[str]:
    return [f"{key} = {_toml(value)}" for key, value in table.items() if value not in (None, {})]


def _one_a_line(key: str, values: Sequence[Any]) -> list[str]:
    return [f"{key} = [", *(f"  {_toml(value)}," for value in values), "]"] if any(values) else []


def _number(name: str, estimate: Estimate) -> dict[str, Any]:
    unit, size = UNITS[name], 1.0
    if unit == "s" and 0 < estimate.value < 0.5:
        unit = "ms" if estimate.value >= 1e-5 else "us"
        size = _SECONDS[unit]
    value, *ends = (_tidy(each / size) for each in (estimate.value, estimate.low, estimate.high))
    return {"value": value, "unit": unit, "interval": ends, "source": str(estimate.source)}


def _site_text(site: FittedSite) -> str:
    lines = ["", *(f"# {sentence}" for sentence in findings(site)), "[[site]]"]
    lines += _pairs(
        {
            "series": dict(site.series),
            "partitions": site.partitions,
            "topics": dict(site.topics),
            "protocol": site.protocol,
            "protocol_source": str(site.protocol_source),
            "speed_from": site.speed_from,
            "shares": site.shares,
            "model_error": site.model_error,
        }
    )
    sentences = [each.message for each in site.diagnostics if each.kind == STORED_WARNING]
    coded = [each.document() for each in site.diagnostics if each.kind != STORED_WARNING]
    lines += _one_a_line("warnings", sentences)
    lines += _one_a_line("diagnostics", [{k: v for k, v in it.items() if v} for it in coded])
    lines += ["", "[site.settings]"] * bool(site.settings)
    for name, (value, source) in site.settings.items():
        entry = _toml({"value": value, "source": str(source)})
        lines += [f"# {SETTINGS[name].meaning}", f"{tomlkit.key(name).as_string()} = {entry}"]
    lines += ["", "[site.numbers]"]
    for name in UNITS:
        if name != "skew" or site.shares is None:
            lines += [f"# {MEANINGS[name]}", *_pairs({name: _number(name, site.estimates[name])})]
    if site.recorded:
        lines += ["", "# What the fit saw, in seconds and messages a second.", "[site.recorded]"]
        lines += _pairs(asdict(site.recorded))
    if site.held_out:
        lines += ["", "# How it did on a part that it wasn't fitted to.", "[site.held_out]"]
        lines += _pairs(asdict(site.held_out))
    if site.draws:
        lines += ["", "# Sets of numbers that fit, the best first. Leave these as they are."]
        lines += ["[site.draws]", *_pairs({"columns": list(UNITS), "shares": site.fitted_shares})]
        lines += _one_a_line(
            "rows", [[draw.numbers[name] for name in UNITS] for draw in site.draws]
        )
        lines += _one_a_line("heat", [draw.heat for draw in site.draws])
    return "\n".join(lines) + "\n"
