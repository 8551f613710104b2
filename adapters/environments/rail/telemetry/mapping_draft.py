"""Guesses a mapping from a file's column names and first rows, for a person to check."""

import os
import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from itertools import islice, tee
from string import digits
from typing import Any

import numpy as np
import tomlkit

from aepo.adapters.environments.rail.telemetry.vocabulary import VOCABULARY
from aepo.adapters.sources.mappings.column_names import (
    labels_in,
    matching,
    metric_words,
    names_a_duration,
    names_a_part,
    names_a_summary,
    names_a_system,
    unnumbered,
    words,
)
from aepo.adapters.sources.mappings.rail_mapping_file import FORMAT_VERSION
from aepo.adapters.sources.tables.numbers import UNDECODED, NumberReader
from aepo.adapters.sources.tables.rows import Column
from aepo.adapters.sources.tables.text_tables import open_table
from aepo.adapters.sources.tables.times import looks_like_time
from aepo.application.arrays import Floats
from aepo.application.recordings.readings.recording import BATCH_ROWS
from aepo.application.recordings.readings.series import MAX_SERIES
from aepo.application.research.registration import MappingDraft
from aepo.domain.environments.rail.decisions import Decision
from aepo.domain.environments.rail.recorded import NEUTRAL
from aepo.domain.errors import InvalidInputError

# In order: "p99 latency" is a p99, and "response time" is no timestamp.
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
    "time": "time|timestamp|ts|datetime",
}
# Prometheus's `up` is 1 for healthy, and 1 is our degraded.
_MISLEADING = re.compile(r"up\b")
_ALERT = re.compile(r"\b(?:alerts?|firing|alarms?|threshold|limit)\b")
# As in "partition 3" and "p3", but not in "5m" or "p99".
_PART_NUMBER = re.compile(r"\b(?:partition\d+|p[0-4]?\d|\d+)\b")
_UNIT_WORDS = {"seconds": "s", "sec": "s", "s": "s", "ms": "ms", "us": "us", "ratio": "fraction"}


def _anywhere(clue: str) -> str:
    return rf".*\b({clue})\b.*"


def _is_named_like(name: str, column: str) -> bool:
    return bool(re.fullmatch(_anywhere(_CLUES[name]), words(column)))


def _guesses(
    columns: Sequence[str], fits: Callable[[str, str], bool] = lambda *_: True
) -> dict[str, str]:
    """By name: exact names first, then clues. No column is used twice."""
    free = {it: words(it) for it in columns if not _MISLEADING.match(it)}
    found: dict[str, str] = {}
    exact = [(name, rf"(.* )?{words(name)}") for name in (*NEUTRAL._fields, *Decision._fields)]
    clues = [(name, _anywhere(it)) for name, it in (*_CLUES.items(), ("time", "date"))]
    for name, pattern in exact + clues:
        named = (it for it in free if re.fullmatch(pattern, free[it]) and fits(name, it))
        if name not in found and (column := next(named, None)) is not None:
            found[name] = column
            del free[column]
    return found


class _Sample:
    """A file's first rows, which bear out or rule out what the names suggest."""

    def __init__(self, chunks: Iterable[bytes], name: str, encoding: str) -> None:
        # Always under 1, so that a title with one clue in it loses to the header below.
        table = open_table(chunks, name, encoding, lambda cells: len(_guesses(cells[:1000])) / 100)
        self.cells = table.batch(list(islice(table.rows(), BATCH_ROWS))).cells
        self.columns = list(self.cells.names[:MAX_SERIES])

    def _filled(self, column: str) -> Column:
        return [cell for cell in self.cells.column(column) or () if cell not in (None, "")]

    def is_garbled(self, column: str) -> bool:
        return UNDECODED in column or any(UNDECODED in str(it) for it in self._filled(column))

    def numbers(self, column: str, signal: str) -> Floats:
        """Of the cells that can be read. If nothing shows the decimal mark, it is the point."""
        cells, reader = self._filled(column), NumberReader(None, point_is_usual=True)
        reader.study([cells, ["0.5"]])
        numbers = reader.column(cells, VOCABULARY.measure(signal), 1.0, lambda *_: None)
        return numbers[~np.isnan(numbers)]

    def holds_times(self, column: str) -> bool:
        cells = self._filled(column)[:20]
        return 2 * sum(map(looks_like_time, cells)) > len(cells)

    def could_be_lag(self, column: str) -> bool:
        if names_a_duration(column) or _ALERT.search(metric_words(column)):
            return False
        if not len(numbers := self.numbers(column, "kafka_lag")):
            # A partition that reported nothing is still a part of the total.
            is_part = _PART_NUMBER.search(words(column)) and not column.startswith("column ")
            return bool(is_part) or (words(column).endswith("lag") and not self._filled(column))
        is_flag = set(numbers.tolist()) == {0, 1} and not words(column).endswith("lag")
        return not is_flag or bool(_PART_NUMBER.search(words(column)))

    def fits(self, name: str, column: str) -> bool:
        if name == "kafka_lag":
            return self.could_be_lag(column)
        if name == "time":  # "CPU time" is no timestamp.
            return self.holds_times(column) or words(column) in (*_CLUES["time"].split("|"), "date")
        return True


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


def _lag_source(sample: _Sample, found: Mapping[str, str]) -> str | None:
    """All the partitions' columns if there are several, or else the one that is most like a lag."""
    taken = {column for name, column in found.items() if name != "kafka_lag"}
    free = [it for it in sample.columns if it not in taken and not names_a_part(it)]
    named = found.get("kafka_lag")
    if named and not _PART_NUMBER.search(words(named)) and not names_a_summary(named):
        return named
    if named:
        free = [it for it in free if _is_named_like("kafka_lag", it)]
    likely = [it for it in free if sample.could_be_lag(it) and not sample.holds_times(it)]
    parts = [it for it in likely if _PART_NUMBER.search(words(it)) and not names_a_summary(it)]
    # Another consumer group's partitions are no part of this one's lag.
    systems = [{k: v for k, v in labels_in(it).items() if names_a_system(k)} for it in parts]
    parts = [it for it, system in zip(parts, systems, strict=True) if system == systems[0]]
    has_header = sample.columns[:1] != ["column 1"]
    if len(parts) > 1 and has_header and (pattern := _pattern_for(parts, sample.columns)):
        return pattern
    return named or (likely[0] if len(likely) == 1 else None)


def draft_mapping(chunks: Iterable[bytes], name: str) -> MappingDraft:
    mapping: dict[str, Any] = {"version": FORMAT_VERSION}
    chunks, again = tee(chunks)
    sample = _Sample(chunks, name, "utf-8")
    if any(map(sample.is_garbled, sample.columns)):
        mapping["encoding"] = "windows-1252"
        sample = _Sample(again, name, mapping["encoding"])
    columns = sample.columns
    found = _guesses(columns, sample.fits)
    if not found and not any(len(sample.numbers(it, "kafka_lag")) for it in columns):
        raise InvalidInputError(f"{name} holds no readings: no column of it has numbers")
    unused = (it for it in columns if it not in found.values() and sample.holds_times(it))
    if time := found.get("time") or next(unused, None):
        found["time"], mapping["time"] = time, unnumbered(time)
    if lag := _lag_source(sample, found):
        # "lag payments risk" may have been taken for another signal.
        parts = matching(lag, columns)
        found = {it: column for it, column in found.items() if column not in parts}
        found["kafka_lag"] = lag
    mapping["signals"] = {}
    for signal in (each for each in _CLUES if each in found and each != "time"):
        source = mapping["signals"][signal] = {"from": found[signal]}
        units = VOCABULARY.measure(signal).units
        for word in words(found[signal]).split():
            if _UNIT_WORDS.get(word) in units:
                source["unit"] = _UNIT_WORDS[word]
        if "fraction" in units:
            numbers = sample.numbers(found[signal], signal)
            if ((numbers > 0) & (numbers < 1)).any() and not (numbers > 1).any():
                source["unit"] = "fraction"
    if actions := {each: {"from": found[each]} for each in Decision._fields if each in found}:
        mapping["actions"] = actions
    return MappingDraft(columns, mapping, _as_toml(columns, mapping))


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
    for signal in (each for each in _CLUES if each not in ("kafka_lag", "time")):
        if signal in signals:
            lines += table(f"signals.{signal}", signals[signal])
            if "ms" in VOCABULARY.measure(signal).units and "unit" not in signals[signal]:
                lines.append('# unit = "s"  # If bare numbers are not milliseconds.')
        else:
            lines += ["", f"# [signals.{signal}]  # Assumed to be {getattr(NEUTRAL, signal):g}."]
    for decision, source in mapping.get("actions", {}).items():
        lines += table(f"actions.{decision}", source)
    return "\n".join(lines) + "\n"
