"""Guesses a mapping from a file's column names and first rows, for a person to check."""

import os
import re
from collections.abc import Collection, Iterable, Sequence
from itertools import tee
from string import digits
from typing import Any

import tomlkit

from aepo.adapters.environments.rail.telemetry.mapping import FORMAT_VERSION
from aepo.adapters.environments.rail.telemetry.vocabulary import VOCABULARY
from aepo.adapters.sources.guessing.clues import time_unit_in
from aepo.adapters.sources.guessing.guesses import candidates_for
from aepo.adapters.sources.guessing.samples import Sample, sample_of
from aepo.adapters.sources.mappings.column_names import (
    USUAL_TIMES,
    folded,
    labels_in,
    matching,
    names_a_duration,
    names_a_system,
    unnumbered,
    words,
)
from aepo.adapters.sources.mappings.known_names import KnownNames
from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.recorded import NEUTRAL

# In order: "p99 latency" is a p99.
_CLUES = {
    "kafka_lag": "lag|backlog|queue depth",
    "rolling_p99": "p99|99th|0 99",
    "api_latency": "latency|response time|duration|p50",
    "risk_score": "risk|fraud score",
    "db_connection_pool": "pool|connections",
    "bank_api_status": "bank",
    "adversary_threat_level": "threat",
    "system_entropy": "entropy",
    "merchant_tier": "tier",
    "transaction_type": "channel|transaction type",
}
# Prometheus's `up` is 1 for healthy, and 1 is our degraded.
_MISLEADING = re.compile(r"up\b")


def _anywhere(clue: str) -> str:
    return rf".*\b({clue})\b.*"


def _is_named_like(name: str, column: str) -> bool:
    return bool(re.fullmatch(_anywhere(_CLUES[name]), words(column)))


def _other_signals(columns: Iterable[str]) -> dict[str, str]:
    """By name: exact names first, then clues. No column is used twice."""
    free = {it: words(it) for it in columns if not _MISLEADING.match(it)}
    found: dict[str, str] = {}
    exact = [(name, rf"(.* )?{words(name)}") for name in (*NEUTRAL._fields, *Decision._fields)]
    for name, pattern in exact + [(name, _anywhere(it)) for name, it in _CLUES.items()]:
        column = next((it for it in free if re.fullmatch(pattern, free[it])), None)
        if name not in (*found, "kafka_lag") and column is not None:
            found[name] = column
            del free[column]
    return found


def _shared_start(names: Sequence[str]) -> str:
    return os.path.commonprefix(names)  # noqa: RUF071  (these are no paths)


def _pattern_for(parts: Sequence[str], columns: Sequence[str]) -> str | None:
    """A `from` that fits these columns and no other."""
    if len(set(map(unnumbered, parts))) == 1:
        return unnumbered(parts[0])
    start = _shared_start(parts).rstrip(digits)
    end = _shared_start([part[len(start) :][::-1] for part in parts])[::-1].lstrip(digits)
    for pattern in (f"{start}*{end}", f"{start}*lag*{end}"):
        if set(matching(pattern, columns, is_count=True)) == set(parts):
            return pattern
    return None


def _lag_source(sample: Sample, taken: Collection[str]) -> str | None:
    """What the pipeline would take for its lag, or else the only numbers that are left."""
    left = [
        it
        for name, it in sample.candidates.items()
        if len(it.values) and not (it.is_part or name in taken or names_a_duration(name))
    ]
    lag = next(iter(candidates_for("lag", sample).values() or left * (len(left) == 1)), None)
    if lag is None:
        return None
    # Another consumer group's partitions are no part of this one's lag.
    systems = [{k: v for k, v in labels_in(it).items() if names_a_system(k)} for it in lag.columns]
    parts = [it for it, system in zip(lag.columns, systems, strict=True) if system == systems[0]]
    return _pattern_for(parts, sample.columns) if len(parts) > 1 else parts[0]


def draft_mapping(chunks: Iterable[bytes], name: str) -> str:
    mapping: dict[str, Any] = {"version": FORMAT_VERSION}
    chunks, again = tee(chunks)
    if (sample := sample_of(chunks, name, KnownNames(version=3))).garbled:
        mapping["encoding"] = "windows-1252"
        sample = sample_of(again, name, KnownNames(version=3, encoding=mapping["encoding"]))
    columns = sample.columns
    if times := sample.times or [it for it in columns if folded(it) in USUAL_TIMES]:
        mapping["time"] = times[0]
    free = [it for it in columns if unnumbered(it) != mapping.get("time")]
    lag = _lag_source(sample, _other_signals(free).values())
    # "lag payments risk" is no other signal.
    parts = {lag, *matching(lag or "", columns)}
    found = _other_signals(it for it in free if it not in parts)
    found |= {"kafka_lag": lag} if lag else {}
    mapping["signals"] = {}
    for signal in (each for each in _CLUES if each in found):
        source = mapping["signals"][signal] = {"from": (column := found[signal])}
        units = VOCABULARY.measure(signal).units
        if "ms" in units and (unit := time_unit_in(column)):
            source["unit"] = unit
        if "fraction" in units and (numbers := sample.candidates.get(column)):
            is_fraction = (numbers.values % 1).any() and numbers.values.max() <= 1
            if is_fraction or "ratio" in words(column).split():
                source["unit"] = "fraction"
    if actions := {each: {"from": found[each]} for each in Decision._fields if each in found}:
        mapping["actions"] = actions
    return _as_toml(columns, mapping)


def _as_toml(columns: Sequence[str], mapping: dict[str, Any]) -> str:
    def table(path: str, values: dict[str, str]) -> list[str]:
        return ["", f"[{path}]", tomlkit.dumps(values).rstrip()]

    signals = mapping["signals"]
    top: dict[str, Any] = {
        key: mapping[key] for key in ("version", "time", "encoding") if key in mapping
    }
    lines = [
        "# Guessed from the columns: check every line.",
        f"# Columns: {', '.join(map(repr, columns))}",
        tomlkit.dumps({**top, "stale_after": "15m"}).rstrip(),
        *table("signals.kafka_lag", signals.get("kafka_lag", {})),
    ]
    if "kafka_lag" not in signals:
        lines[-1] = '# from = "..."  # Required, and no column looks like a count of messages.'
    lag = signals.get("kafka_lag", {}).get("from", "")
    if len(parts := matching(lag, columns, is_count=True)) > 1:
        lines.append(f"# This adds up {len(parts)} columns.")
    elif lag and not _is_named_like("kafka_lag", lag):
        lines.append("# It is not named like a lag, but no other column could be one.")
    for column in columns:
        if _is_named_like("kafka_lag", column) and column not in {lag, *parts}:
            why = (
                "A length of time, not a count"
                if names_a_duration(column)
                else "Also named like a lag"
            )
            lines.append(f"# {why}, and not added to it: {column!r}")
    lines.append("# critical = 200000  # The lag at which your rail is down. Without it: 4000.")
    for signal in (each for each in _CLUES if each != "kafka_lag"):
        if signal in signals:
            lines += table(f"signals.{signal}", signals[signal])
            if "ms" in VOCABULARY.measure(signal).units and "unit" not in signals[signal]:
                lines.append('# unit = "s"  # If bare numbers are not milliseconds.')
        else:
            lines += ["", f"# [signals.{signal}]  # Assumed to be {getattr(NEUTRAL, signal):g}."]
    for decision, source in mapping.get("actions", {}).items():
        lines += table(f"actions.{decision}", source)
    return "\n".join(lines) + "\n"
