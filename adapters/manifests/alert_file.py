"""One file of alert rules, which can be written back with new thresholds and `for`."""

import re
from collections.abc import Mapping
from dataclasses import dataclass, replace
from itertools import pairwise
from pathlib import Path
from typing import NamedTuple

from aepo.adapters.manifests.alert_rules import RuleReader, WrittenAlert
from aepo.adapters.manifests.loader import MAX_FILE_CHARACTERS, Given
from aepo.adapters.manifests.parsed_runbook import Edits, Span, edited
from aepo.adapters.manifests.runbook_file import write_like
from aepo.adapters.manifests.yaml_documents import Scalar, shown
from aepo.adapters.promql import milliseconds, parse, tokens_of
from aepo.adapters.storage.toml_file import read_small_text
from aepo.application.pipeline.alerts.rules import Alert
from aepo.application.pipeline.tune.alerts import Setting
from aepo.domain.errors import AepoError, InvalidInputError
from aepo.domain.promql.syntax import Expr

_NUMBER = re.compile(r"(\d{1,15}(?:\.(\d{1,9}))?)(?:[eE]\+?(\d{1,2}))?")
_FOR = re.compile(r"""["']?(\d+)([smh])["']?""")


class _Digits(NamedTuple):
    span: Span
    """In the file."""
    unit: float
    """What a written 1 is worth."""
    decimals: int = 0

    @property
    def grain(self) -> float:
        return self.unit / 10.0**self.decimals

    def of(self, value: float) -> str:
        return f"{value / self.unit:.{self.decimals}f}"


def _threshold_in(query: str) -> re.Match[str] | None:
    """The first of the outermost numbers above 0 that something must pass."""
    found, depth, tokens = [], 0, tokens_of(query)
    for before, token in pairwise(tokens):
        depth += (before[0] == "(") - (before[0] == ")")
        if before[0] in (">", ">=") and _NUMBER.fullmatch(token[0]) and float(token[0]):
            found.append((depth, token))
    return min(found, key=lambda it: it[0])[1] if found else None


@dataclass(frozen=True)
class _TunableAlert:
    alert: Alert
    present: Setting
    query: str
    in_query: Span
    threshold: _Digits
    hold: _Digits | None
    annotations: str

    @classmethod
    def of(cls, written: WrittenAlert, text: str) -> "_TunableAlert | None":
        query, hold = written.fields.given["expr"], written.fields.given.get("for")
        if not written.in_place or query.aliased or not (token := _threshold_in(query)):
            return None
        number = _NUMBER.fullmatch(token[0])
        # YAML's quotes and folds lie between the file and the query, so count the same digits.
        same = re.compile(re.escape(token[0]))
        in_query = [it.start() for it in same.finditer(query)]
        in_file = [it.start() for it in same.finditer(text, *query.span)]
        if not number or len(in_file) < len(in_query) or token.start() not in in_query:
            return None
        start, length = in_file[in_query.index(token.start()) - len(in_query)], len(number[1])
        unit, decimals = 10.0 ** int(number[3] or 0), len(number[2] or "")
        held = hold and not hold.aliased and _FOR.fullmatch(text, *hold.span)
        notes = written.fields.table("annotations").given.values()
        return cls(
            written.alert,
            Setting(float(token[0]), written.alert.hold),
            str(query),
            (token.start(), token.start() + length),
            _Digits((start, start + length), unit, decimals),
            _Digits(held.span(1), milliseconds(f"1{held[2]}") / 1000) if held else None,
            " ".join(it for it in notes if isinstance(it, Scalar)),
        )

    @property
    def grains(self) -> Setting:
        return Setting(self.threshold.grain, self.hold.grain if self.hold else 0.0)

    def with_threshold(self, threshold: float) -> Expr:
        return parse(edited(self.query, {self.in_query: self.threshold.of(threshold)}))

    def _changes(self, setting: Setting) -> list[tuple[_Digits, float, float]]:
        triples = zip((self.threshold, self.hold), self.present, setting, strict=True)
        return [(digits, old, new) for digits, old, new in triples if digits and old != new]

    def edits(self, setting: Setting) -> Edits:
        return {digits.span: digits.of(new) for digits, _, new in self._changes(setting)}

    def mentions_old(self, setting: Setting) -> bool:
        numbers = re.findall(r"\d+(?:\.\d+)?", self.annotations.replace(",", ""))
        return any(digits.of(old) in numbers for digits, old, _ in self._changes(setting))


class AlertFile:
    """`alerts.yml#ConsumerLag` chooses the alerts of that name. The path is never read."""

    def __init__(self, given: Given, text: str) -> None:
        self.given, self.path, self.name, self._text = given, given.path, str(given.path), text
        reader = self._read(text)
        if given.wanted and not reader.written:
            raise InvalidInputError(f"{self.path}: no alert is named {shown(given.wanted)}")
        self.rules = reader.rules
        self.tunable = [it for each in reader.written if (it := _TunableAlert.of(each, text))]

    @classmethod
    def open(cls, path: Path) -> "AlertFile":
        given = Given.of(path)
        return cls(given, read_small_text(given.path, MAX_FILE_CHARACTERS))

    def rewritten(self, settings: Mapping[int, Setting]) -> str:
        """Changes only digits, and makes sure that the result means what was played."""
        edits, meant = dict[Span, str](), {it.order: it for it in self.rules.alerts}
        for it in self.tunable:
            if setting := settings.get(it.alert.order):
                edits |= it.edits(setting)
                expr = it.with_threshold(setting.threshold)
                meant[it.alert.order] = replace(it.alert, expr=expr, hold=setting.hold)
        text = edited(self._text, edits)
        if self._read(text).rules != replace(self.rules, alerts=tuple(meant.values())):
            raise AepoError(f"the new numbers could not be put into {self.path}'s text")
        return text

    def write(self, settings: Mapping[int, Setting], out: Path) -> None:
        write_like(self.path, self.rewritten(settings), out)

    def _read(self, text: str) -> RuleReader:
        (reader := RuleReader()).read(self.given, text)
        return reader
