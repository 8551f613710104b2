"""A scenario document, as read from TOML or JSON, to a task and back."""

import re
from collections.abc import Mapping, Sequence
from copy import deepcopy
from dataclasses import replace
from typing import Any

from aepo.adapters.environments.rail.overlay import MAX_STEPS, as_values, checked_value, overlaid
from aepo.adapters.schemas.tables import checked_table, refuse
from aepo.adapters.storage.scenario_file import NAME_LENGTH
from aepo.domain.environments.rail.classic import PHASE_KINDS
from aepo.domain.environments.rail.phases import Phase
from aepo.domain.environments.rail.scenario import Rules, Scenario
from aepo.domain.environments.rail.task import RailTask
from aepo.domain.errors import InvalidInputError

FORMAT_VERSION = 1
MAX_PHASES = 1000
SUMMARY_LENGTH = 500

_OWN_NUMBERS = {"steps": int, "shuffled": bool, "card_share": float}
_KEYS = ("version", "name", "summary", "env", "extends", "pass_mark", *_OWN_NUMBERS)
_KEYS += ("start", "phases", "rules")

NamedPhases = list[tuple[str, Phase]]


def _name(value: object, path: str) -> str:
    if not isinstance(value, str) or not re.fullmatch(rf"[\w .-]{{1,{NAME_LENGTH}}}", value):
        refuse(path, f"up to {NAME_LENGTH} letters, digits, spaces, dots or dashes", value)
    return value


def _chosen(value: object, options: Mapping[str, Any], path: str) -> Any:
    if not isinstance(value, str) or value not in options:
        refuse(path, f"one of {', '.join(options)}", value)
    return options[value]


def _phases(base: NamedPhases, given: object) -> NamedPhases:
    """A table adjusts the base task's phases by name. A list replaces them."""
    if isinstance(given, Mapping):
        changes = checked_table(given, dict(base), "phases")
        return [(n, overlaid(phase, changes.get(n, {}), f"phases.{n}")) for n, phase in base]
    if not isinstance(given, list) or not 1 <= len(given) <= MAX_PHASES:
        refuse("phases", f"a list of 1 to {MAX_PHASES:,} phases", given)
    kinds, phases = PHASE_KINDS | dict(base), []
    for number, each in enumerate(given, 1):
        path = f"phases[{number}]"
        values = dict(checked_table(each, ("kind", "name", *Phase._fields), path))
        name = _name(values.pop("name", values.get("kind", "normal")), f"{path}.name")
        kind = values.pop("kind", name if name in kinds else "normal")
        phase = _chosen(kind, kinds, f"{path}.kind")
        if "steps" not in values:
            raise InvalidInputError(f"{path}.steps is missing: give a number or [low, high]")
        phases.append((name, overlaid(phase, values, path)))
    return phases


def _check_rules(rules: Rules) -> None:
    if rules.queue.crash_lag <= rules.queue.warning_lag:
        allowed = f"above warning_lag ({rules.queue.warning_lag:g})"
        refuse("rules.queue.crash_lag", allowed, rules.queue.crash_lag)
    if rules.sla.breach_ms <= rules.sla.warning_ms:
        refuse(
            "rules.sla.breach_ms",
            f"above warning_ms ({rules.sla.warning_ms:g})",
            rules.sla.breach_ms,
        )
    if rules.reward.base > 1:
        refuse("rules.reward.base", "a number from 0 to 1", rules.reward.base)
    for signal in ("lag", "latency"):
        if (noise := getattr(rules.noise, signal)) * rules.noise.max_deviations > 1:
            refuse(f"rules.noise.{signal}", "at most 1 / max_deviations", noise)


def _with_length(scenario: Scenario, *, stated: bool) -> Scenario:
    """Ordered phases last as long as they add up to, unless `steps` says otherwise."""
    if scenario.shuffled:
        return scenario
    if stated:
        if scenario.steps <= (before_last := sum(each.steps.low for each in scenario.phases[:-1])):
            refuse("steps", f"above {before_last:,.0f}, to reach the last phase", scenario.steps)
        return scenario
    if (steps := int(sum(each.steps.high for each in scenario.phases))) > MAX_STEPS:
        refuse("the sum of the phases' steps", f"at most {MAX_STEPS:,}", steps)
    return scenario._replace(steps=steps)


def task_from_document(document: object, tasks: Sequence[RailTask]) -> RailTask:
    """`tasks` are one environment's. The document extends the first unless it names another."""
    if isinstance(document, Mapping) and document.get("version", 1) not in (FORMAT_VERSION,):
        refuse("version", f"{FORMAT_VERSION}, the only one this aepo reads", document["version"])
    given = checked_table(document, _KEYS, "")
    if given.get("env", tasks[0].env) != tasks[0].env:
        refuse("env", f"the environment in use, {tasks[0].env}", given["env"])
    base: RailTask = _chosen(
        given.get("extends", tasks[0].name), {t.name: t for t in tasks}, "extends"
    )
    if "extends" not in given and "phases" not in given:
        raise InvalidInputError('no phases: add [[phases]], or extend a task with extends = "easy"')
    summary = given.get("summary", "")
    if not isinstance(summary, str) or len(summary) > SUMMARY_LENGTH:
        refuse("summary", f"text of up to {SUMMARY_LENGTH} characters", summary)

    phases = _phases(
        list(zip(base.phase_names, base.scenario.phases, strict=True)), given.get("phases", {})
    )
    scenario = base.scenario._replace(
        phases=tuple(phase for _, phase in phases),
        start=overlaid(base.scenario.start, given.get("start", {}), "start"),
        rules=overlaid(base.scenario.rules, given.get("rules", {}), "rules"),
        **{
            key: checked_value(kind, given[key], key)
            for key, kind in _OWN_NUMBERS.items()
            if key in given
        },
    )
    _check_rules(scenario.rules)
    return replace(
        base,
        name=_name(given.get("name", "custom"), "name"),
        summary=summary,
        scenario=_with_length(scenario, stated="steps" in given),
        phase_names=tuple(name for name, _ in phases),
        pass_mark=checked_value(float, given.get("pass_mark", base.pass_mark), "pass_mark"),
        document={"version": FORMAT_VERSION, **deepcopy(dict(given))},
    )


def document_from_task(task: RailTask) -> dict[str, Any]:
    """With every number spelled out. `steps` is left to follow the phases wherever it can."""
    scenario = task.scenario
    numbers = {key: getattr(scenario, key) for key in _OWN_NUMBERS}
    if not scenario.shuffled and scenario.steps == sum(each.steps.high for each in scenario.phases):
        del numbers["steps"]
    return {
        "version": FORMAT_VERSION,
        "name": task.name if task.document else f"my-{task.name}",
        "summary": task.summary,
        "env": task.env,
        "extends": task.document.get("extends", "easy") if task.document else task.name,
        "pass_mark": task.pass_mark,
        **numbers,
        "start": as_values(scenario.start),
        "phases": [
            {"name": name, **as_values(phase)}
            for name, phase in zip(task.phase_names, scenario.phases, strict=True)
        ],
        "rules": as_values(scenario.rules),
    }
