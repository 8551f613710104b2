"""What a person who plays root-cause repair in the console is told."""

from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aepo.adapters.schemas.legends import in_words, only_with
from aepo.application.research.registration import Board
from aepo.domain.environments.root_cause import blackout
from aepo.domain.environments.root_cause.system import COMPONENTS, DECAY_EVERY, REPAIR_STEPS, Verb
from aepo.domain.environments.root_cause.task import COSTS, FREE_INSPECTIONS, RootCauseTask

_FIELDS = {
    "target": only_with("action_type", Verb.SCALE_UP, Verb.RESTART_SERVICE),
    "root_causes": only_with("action_type", Verb.DIAGNOSE),
}
_DIAGNOSIS = {Verb.DIAGNOSE: "once; takes a step, earns nothing"}


def _rules(task: RootCauseTask) -> dict[str, Any]:
    roots = len(task.classic_roots)
    lines = (
        f"Make all four components healthy. {roots} of them broke first: the root"
        f" {'cause' if roots == 1 else 'causes'}. The metrics are noisy, and don't show which.",
        f"Trouble flows round a ring: {' → '.join([*COMPONENTS, COMPONENTS[0]])}. A victim that"
        " you mend before its root cause breaks again.",
        f"Every {DECAY_EVERY} steps with an uncured root cause, whatever is degraded goes down.",
        "Inspecting shows whether a component is a root cause, unless it is inconclusive."
        f" {FREE_INSPECTIONS} inspections are free, and then each costs {COSTS[Verb.INSPECT]}.",
        "Half your score is final health, 30% is using few steps, and 20% is inspecting each root"
        " cause before you repair it, and repairing nothing that is healthy.",
    )
    repairs = {
        Verb.REPAIR_DATABASE: f"down for {REPAIR_STEPS} steps, then cured",
        Verb.SCALE_UP: "mends what is only degraded",
        Verb.RESTART_SERVICE: f"{REPAIR_STEPS} steps; can't cure a faulty database",
        Verb.CLEAR_CACHE: "revives a cache that is down",
    }
    priced = {verb: f"{effect}; costs {COSTS[verb]}" for verb, effect in repairs.items()}
    return in_words(lines, priced | _DIAGNOSIS)


_BLACKOUT_RULES = in_words(
    (
        f"{blackout.ROOT_COUNTS[0]} to {blackout.ROOT_COUNTS[-1]} components are root causes, and"
        " all four stay down until you have cured those.",
        "Every component has one ailment, which lifts two of its noisy metrics a little."
        " Overloaded: CPU and load. Hung: latency and load. Corrupt: latency and errors.",
        "Inspecting shows whether a component is an uncured root cause, but is wrong"
        f" {blackout.WRONG_CLUE_CHANCE:.0%} of the time.",
        "Anything but a root cause's own remedy is a wrong repair, and you are not told.",
        f"Your score is the share of root causes cured, times {blackout.STEP_FACTOR} for each step"
        f" and {blackout.WRONG_REPAIR_FACTOR} for each wrong repair.",
    ),
    {
        Verb.REPAIR_DATABASE: "cures a corrupt database",
        Verb.SCALE_UP: "cures what is overloaded",
        Verb.RESTART_SERVICE: "cures what is hung",
        Verb.CLEAR_CACHE: "cures a corrupt cache",
        **_DIAGNOSIS,
    },
)


def root_cause_board(tasks: Iterable[Any]) -> Board:
    rules = {
        it.name: _rules(it) if isinstance(it, RootCauseTask) else _BLACKOUT_RULES for it in tasks
    }
    script = Path(__file__).parent / "console" / "board.js"
    return Board({"fields": _FIELDS, "rules": rules}, script=script)
