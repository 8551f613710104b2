"""The TOML runbook, version 1."""

import re
from collections.abc import Mapping
from typing import Any

from aepo.adapters.manifests.when import Condition
from aepo.adapters.schemas.tables import checked_table, refuse
from aepo.adapters.sources.mappings.units import seconds_in
from aepo.application.diagnostics import Code, Diagnostic
from aepo.application.pipeline.runbooks import MAX_CONSUMERS, NamedRunbook
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.conditions import Comparison, Measure
from aepo.domain.pipeline.scaling.runbook import Action, Rule, Runbook

FORMAT_VERSION = 1
MAX_RULES = 200
MAX_PAGES = 60  # Each has a bit of one integer.

_ACTIONS = {each.name.lower(): each for each in Action}
_UNLIKELY_SECONDS = 10
UNIT_MISSING = Code(
    "rule-unit-missing",
    "Rule {rule} compares downstream with {seconds} seconds. "
    "Write {seconds}ms if you mean milliseconds.",
)
SIZE_HELD = Code(
    "rule-size-held",
    "Rule {rule} asks for {consumers} consumers, and is held to {least} to {most}.",
)


def _whole(value: object, low: int, path: str) -> int:
    if isinstance(value, bool) or not isinstance(value, int | float):
        refuse(path, "a whole number, without quotes", value)
    if not low <= value <= MAX_CONSUMERS or value % 1:
        refuse(path, f"a whole number from {low:,} to {MAX_CONSUMERS:,}", value)
    return int(value)


def _seconds(value: object, path: str) -> float:
    if re.fullmatch(r"0(\.0)? ?(ms|s|m|min|h)?", str(value)):
        return 0.0
    try:
        return seconds_in(value)
    except ValueError as error:
        raise InvalidInputError(f"{path}: {error}") from None


def _condition(text: object, place: str) -> Condition:
    if not isinstance(text, str):
        raise InvalidInputError(f'{place} needs a condition, such as when = "lag > 600"')
    try:
        return Condition(text)
    except ValueError as error:
        raise InvalidInputError(f"{place}: when: {error}") from None


def _action(table: Mapping[str, Any], place: str, pages: list[str]) -> tuple[Action, float]:
    keys = [key for key in _ACTIONS if key in table]
    if len(keys) != 1:
        found = f"; write a rule for each of {' and '.join(keys)}" if keys else ""
        raise InvalidInputError(f"{place} needs exactly one of {', '.join(_ACTIONS)}{found}")
    action, value, path = _ACTIONS[keys[0]], table[keys[0]], f"{place}: {keys[0]}"
    if action == Action.PAGE:
        if not isinstance(value, str) or not value.strip():
            refuse(path, "the page's text", value)
        if len(pages) == MAX_PAGES:
            raise InvalidInputError(f"it has more than {MAX_PAGES} page rules")
        pages.append(value)
        return action, len(pages) - 1
    if action == Action.ADMIT:
        if type(value) not in (int, float) or not 0 <= value <= 1:
            refuse(path, "a share from 0 to 1", value)
        return action, value
    return action, _whole(value, 0 if action == Action.CONSUMERS else -MAX_CONSUMERS, path)


def _limits(document: Mapping[str, Any], rules: list[Rule]) -> tuple[int, int]:
    table = checked_table(document.get("consumers", {}), ("min", "max"), "consumers")
    if "max" not in table and any(it.action == Action.ADD_CONSUMERS for it in rules):
        raise InvalidInputError("add_consumers needs a limit: give max under [consumers]")
    least = _whole(table.get("min", 1), 0, "consumers.min")
    most = _whole(table.get("max", MAX_CONSUMERS), 1, "consumers.max")
    if least > most:
        raise InvalidInputError(f"consumers.min ({least}) is above consumers.max ({most})")
    return least, most


def rules_from(document: Mapping[str, Any], name: str) -> NamedRunbook:
    version = document.get("version", FORMAT_VERSION)
    if type(version) is not int or version != FORMAT_VERSION:
        refuse("version", f"{FORMAT_VERSION}, the only one that this release reads", version)
    checked_table(document, ("version", "every", "consumers", "rules"), "")
    tables = document.get("rules", [])
    if not isinstance(tables, list):
        raise InvalidInputError("each rule must start with [[rules]], in double brackets")
    if not tables and not document.get("consumers"):
        raise InvalidInputError("it is empty: add [consumers] with min and max, or [[rules]]")
    if len(tables) > MAX_RULES:
        raise InvalidInputError(f"it has more than {MAX_RULES} rules")
    if (every := _seconds(document.get("every", "15s"), "every")) < 1:
        refuse("every", "at least 1s", document["every"])
    rules: list[Rule] = []
    comparisons: list[Comparison] = []
    pages: list[str] = []
    diagnostics: list[Diagnostic] = []
    for number, given in enumerate(tables, 1):
        place = f"rule {number}"
        table = checked_table(given, ("when", "for", "cooldown", *_ACTIONS), place)
        condition = _condition(table.get("when"), place)
        action, amount = _action(table, place, pages)
        held_for, cooldown = (
            _seconds(table.get(key, 0), f"{place}: {key}") for key in ("for", "cooldown")
        )
        first = condition.append_to(comparisons)
        rules.append(Rule(first, action, float(amount), held_for, cooldown))
        diagnostics += [
            UNIT_MISSING(name, rule=number, seconds=limit.number)
            for it, limit in condition.tests
            if it.measure == Measure.DOWNSTREAM
            and it.number >= _UNLIKELY_SECONDS
            and not limit.unit
        ]
    least, most = _limits(document, rules)
    diagnostics += [
        SIZE_HELD(name, rule=number, consumers=round(rule.amount), least=least, most=most)
        for number, rule in enumerate(rules, 1)
        if rule.action == Action.CONSUMERS and not least <= rule.amount <= most
    ]
    runbook = Runbook(least, most, every, tuple(rules), tuple(comparisons))
    return NamedRunbook(name, runbook, tuple(pages), tuple(diagnostics))
