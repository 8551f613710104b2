"""Finds the numbers of a TOML runbook in its text.

No TOML parser says where a value stood. So every number in the text is swapped for its own
offset, and the result is parsed: each value then names its place.
"""

import re
from collections.abc import Iterator, Mapping
from typing import Any

from aepo.adapters.manifests.parsed_runbook import ParsedRunbook, WrittenParameter, edited
from aepo.adapters.manifests.rules import rules_from
from aepo.adapters.manifests.when import NUMBER, SECONDS, Condition
from aepo.adapters.storage.toml_file import parse_toml
from aepo.application.pipeline.runbooks import ParameterKind, TunableParameter
from aepo.domain.pipeline.scaling.conditions import ABOVE, BELOW, EQUAL, Comparison, Measure

_NUMBER = re.compile(rf"(?<![\w.])(?!0[xob])({NUMBER})")
_DURATION = re.compile(rf"({NUMBER}) *([^\W\d]+)")
_ACTIONS = {
    "consumers": ParameterKind.SIZE,
    "add_consumers": ParameterKind.STEP,
    "admit": ParameterKind.ADMIT,
}


class _Finder:
    def __init__(self, text: str) -> None:
        self._numbers = {found.start() + 1: found for found in _NUMBER.finditer(text)}
        marked = _NUMBER.sub(lambda found: str(found.start() + 1), text)
        self.offsets = parse_toml(marked, "it")

    def placed(
        self, parameter: TunableParameter, offset: int, unit: float = 1.0
    ) -> Iterator[WrittenParameter]:
        """Nothing for a number in a rare spelling, such as 0x10."""
        found = self._numbers.get(abs(offset))
        if found and float(found[0]) * unit == abs(parameter.value):
            yield WrittenParameter(parameter, found.span(), unit)

    def in_rule(
        self, rule: Mapping[str, Any], offsets: Mapping[str, Any], place: str
    ) -> Iterator[WrittenParameter]:
        tests = [test for test in Condition(rule["when"]).tests if test.limit.number]
        if len(marks := _NUMBER.findall(offsets["when"])) == len(tests):
            for (comparison, limit), mark in zip(tests, marks, strict=True):
                if comparison.accepts not in (EQUAL, BELOW | ABOVE) and mark.isdigit():
                    parameter = _limit_parameter(comparison, limit.worth, place)
                    yield from self.placed(parameter, int(mark), limit.worth)
        for key in ("for", "cooldown"):
            written, marked = (_DURATION.fullmatch(str(it.get(key))) for it in (rule, offsets))
            if written and marked:
                worth = SECONDS[written[2]]
                seconds, grain = float(written[1]) * worth, max(1, worth / 4)
                parameter = TunableParameter(
                    f"{place} {key}", ParameterKind.SECONDS, seconds, grain
                )
                yield from self.placed(parameter, int(marked[1]), worth)
        for key in _ACTIONS.keys() & rule.keys():
            parameter = TunableParameter(
                f"{place} {key}", _ACTIONS[key], rule[key], 0.1 if key == "admit" else 1
            )
            yield from self.placed(parameter, offsets[key])


def _limit_parameter(comparison: Comparison, worth: float, place: str) -> TunableParameter:
    what, kind = comparison.measure.name.lower(), ParameterKind.THRESHOLD
    if comparison.of != Measure.ONE:
        what += f" / {comparison.of.name.lower()}"
    elif comparison.measure == Measure.CONSUMERS:
        kind = ParameterKind.SIZE
    whole = kind == ParameterKind.SIZE or what == "lag"
    name = f"{place} {what} {'above' if comparison.accepts & ABOVE else 'below'}"
    grain = max(1 if whole else 0.001, worth / 100)
    return TunableParameter(name, kind, comparison.number, grain, compared_with=what)


def read_rules(text: str, name: str) -> ParsedRunbook:
    document = parse_toml(text, "it")
    named = rules_from(document, name)
    finder = _Finder(text)
    parameters: list[WrittenParameter] = []
    for key, value in document.get("consumers", {}).items():
        kind = ParameterKind.LEAST if key == "min" else ParameterKind.MOST
        parameter = TunableParameter(f"consumers.{key}", kind, value)
        parameters += finder.placed(parameter, finder.offsets["consumers"][key])
    for at, rule in enumerate(document.get("rules", [])):
        if "page" not in rule:
            parameters += finder.in_rule(rule, finder.offsets["rules"][at], f"rule {at + 1}")
    return ParsedRunbook(
        named,
        tuple(parameters),
        lambda edits: rules_from(parse_toml(edited(text, edits), "it"), name).runbook,
    )
