"""A shift on call, from the page to the verdict."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import Any, ClassVar, NamedTuple

from aepo.domain.environments.core.draws import Draws
from aepo.domain.environments.core.sealed import SealedTask
from aepo.domain.environments.core.task import Dice, Ratio, TimeStep
from aepo.domain.environments.core.tools import ToolCall, ToolResult
from aepo.domain.environments.on_call.oracle import Outcome, oracle, outcome_of
from aepo.domain.environments.on_call.plant.records import STEP_SECONDS
from aepo.domain.environments.on_call.review import review
from aepo.domain.environments.on_call.tools.act import Act, carried_out
from aepo.domain.environments.on_call.tools.describe import described
from aepo.domain.environments.on_call.tools.logs import Logs, search
from aepo.domain.environments.on_call.tools.query import lines_of, steps_over, table
from aepo.domain.environments.on_call.tools.toolbox import BRIEFING, MOST_CALLS, TOOLBOX
from aepo.domain.environments.on_call.verdict import Claim, Verdict, verdict_on
from aepo.domain.environments.on_call.world.faults import NOVEL_CAUSES, USUAL_CAUSES, Cause
from aepo.domain.environments.on_call.world.incident import (
    LATEST_PAGE,
    ONSET,
    SHIFT_STEPS,
    Incident,
    Level,
    draw_incident,
)
from aepo.domain.environments.on_call.world.orders import Order
from aepo.domain.environments.on_call.world.paging import (
    AlertRule,
    Page,
    clock,
    draw_rules,
    page_for,
    page_text,
)
from aepo.domain.environments.on_call.world.runs import Engine, Run, played
from aepo.domain.environments.on_call.world.system import CHAINS, NOVEL_CHAINS, SHORT_CHAINS
from aepo.domain.errors import InvalidInputError

ENV = "on-call"
# The rolls at which the notes' luck starts, and each log's. The world's comes before.
_NOTES_ROLL, _LOGS_ROLL, _ROLLS_A_LOG = 140, 144, 4


class Shift(NamedTuple):
    incident: Incident
    rules: Sequence[AlertRule]
    page: Page
    paged: Run
    """As the page was answered. Every counterfactual starts here."""
    run: Run
    result: ToolResult
    orders: tuple[Order, ...] = ()
    changes: int = 0
    step: int = 0
    """Calls made."""
    ending: str | None = None
    queried: tuple[str, float] | None = None
    """The last call's PromQL and minutes, if it was a query."""
    verdict: Verdict | None = None
    """Once it has ended. The run then reaches the shift's end."""

    @property
    def end(self) -> int:
        return self.paged.step + SHIFT_STEPS


def _steps(minutes: float) -> int:
    return math.ceil(minutes * 60 / STEP_SECONDS)


@dataclass(frozen=True, kw_only=True)
class OnCallTask(SealedTask[Shift, ToolResult]):
    env: ClassVar[str] = ENV
    max_steps: int = MOST_CALLS
    level: Level
    engine: Engine

    def start(self, dice: Dice) -> TimeStep[Shift, ToolResult]:
        draws, engine = Draws(dice), self.engine
        incident = draw_incident(draws, self.level)
        rules = draw_rules(draws, incident.system, by_group=0.5)
        calm = played(engine, incident, Run(), (), ONSET)
        page = page_for(
            engine, incident, played(engine, incident, calm, (), LATEST_PAGE), rules, draws
        )
        run = played(engine, incident, calm, (), page.answered_at)
        text = f"[{clock(incident.system, run.step)}] {page_text(incident.system, page)}"
        return self.moment(
            Shift(incident, rules, page, run, run, ToolResult(text, False, BRIEFING))
        )

    def step(self, state: Shift, action: ToolCall, dice: Dice) -> TimeStep[Shift, ToolResult]:
        shift, failed = state._replace(step=state.step + 1, queried=None), False
        try:
            given = TOOLBOX.checked(action)
            if action.tool == "resolve":
                return self._ended(shift, "resolved", "", _claims(given))
            shift, text = self._answered(shift, action.tool, given, dice)
        except InvalidInputError as error:
            shift, failed = self._later(shift, 1), True
            text = f"Error: {error}".encode("ascii", "backslashreplace").decode()
        text = f"[{clock(shift.incident.system, shift.run.step)}] {text}"
        if shift.run.step >= shift.end or shift.step >= self.max_steps:
            ending = "out_of_time" if shift.run.step >= shift.end else "out_of_calls"
            return self._ended(shift, ending, f"{text}\n", _claims(TOOLBOX.checked(TOOLBOX.stop)))
        left = (shift.end - shift.run.step) * STEP_SECONDS // 60, self.max_steps - shift.step
        if left[0] <= 5 or left[1] <= 5:
            text += "\n{} min and {} calls are left.".format(*left)
        return self.moment(shift._replace(result=ToolResult(text, failed)))

    def _later(self, shift: Shift, steps: int) -> Shift:
        until = min(shift.end, shift.run.step + steps)
        return shift._replace(
            run=played(self.engine, shift.incident, shift.run, shift.orders, until)
        )

    def _answered(
        self, shift: Shift, tool: str, given: Mapping[str, Any], dice: Dice
    ) -> tuple[Shift, str]:
        incident = shift.incident
        if tool == "wait":
            return self._later(shift, _steps(given["minutes"])), "Time has passed."
        shift = self._later(shift, 2 if tool == "logs" else 1)
        run, orders = shift.run, (*incident.orders, *shift.orders)
        if tool == "act":
            done = carried_out(incident, shift.orders, Act(**given), run.step)
            ordered = (*shift.orders, *done.orders)
            return shift._replace(orders=ordered, changes=shift.changes + 1), done.text
        if tool == "query":
            steps = steps_over(given["minutes"], run.step)
            rows = self.engine.evaluate(given["promql"], incident, run, steps)
            shift = shift._replace(queried=(given["promql"], given["minutes"]))
            return shift, table(rows, [clock(incident.system, each) for each in steps])
        if tool == "logs":
            logs = Logs(incident, orders, run, run.step - _steps(given["minutes"]))
            luck = [Draws(dice, _LOGS_ROLL + _ROLLS_A_LOG * at) for at in range(5)]
            return shift, search(logs, given["service"], given["pattern"], luck)
        notes = Draws(dice, _NOTES_ROLL)
        return shift, described(incident, orders, run, shift.rules, given["subject"], notes)

    def plot(self, shift: Shift) -> tuple[list[float], list[tuple[str, list[float | None]]]]:
        """The last query at every scrape, for a person: the minutes before now, and its series."""
        if not shift.queried or not shift.queried[1] or shift.ending:
            return [], []
        (promql, minutes), now = shift.queried, shift.run.step
        steps = range(now - _steps(minutes), now + 1)
        rows = self.engine.evaluate(promql, shift.incident, shift.run, steps)
        return [(step - now) * STEP_SECONDS / 60 for step in steps], lines_of(rows)

    def counterfactuals(self, shift: Shift) -> tuple[Outcome, Outcome]:
        """Nobody's and the oracle's."""
        incident, paged = shift.incident, shift.paged
        untouched = played(self.engine, incident, paged, (), shift.end)
        return outcome_of(incident, paged.step, untouched, 0), oracle(self.engine, incident, paged)

    def _ended(
        self, shift: Shift, ending: str, text: str, claims: Sequence[Claim]
    ) -> TimeStep[Shift, ToolResult]:
        shift = self._later(shift, SHIFT_STEPS)
        ours = outcome_of(shift.incident, shift.paged.step, shift.run, shift.changes)
        verdict = verdict_on(shift.incident, claims, ours, *self.counterfactuals(shift))
        result = ToolResult(f"{text}The shift is over.")
        return self.moment(
            shift._replace(ending=ending, verdict=verdict, result=result), verdict.score
        )

    def observe(self, state: Shift) -> ToolResult:
        return state.result

    def describe(self, observation: ToolResult) -> list[str]:
        return [observation.text]

    def truth(self, state: Shift) -> dict[str, Any]:
        return review(state.incident, state.paged.step, state.run, state.verdict)

    def grade(self, state: Shift) -> float:
        return state.verdict.score if state.verdict else 0.0

    def measure(self, state: Shift) -> Mapping[str, Ratio]:
        verdict = state.verdict
        assert verdict
        minutes = verdict.minutes_to_mitigate
        return {
            "saved": Ratio(verdict.saved),
            "diagnosis": Ratio(verdict.diagnosis),
            "harm": Ratio(verdict.harm),
            "made_worse": Ratio(verdict.harm > 0.0),
            "minutes_to_mitigate": Ratio(minutes or 0.0, minutes is not None),
            "calls": Ratio(state.step),
        }


def _claims(given: Mapping[str, Any]) -> list[Claim]:
    named = (given["service"], given["cause"]), (given["second_service"], given["second_cause"])
    return [Claim(service, Cause(cause)) for service, cause in named if cause]


def on_call_tasks(engine: Engine) -> tuple[OnCallTask, ...]:
    real = tuple(each for each in USUAL_CAUSES if each is not Cause.FALSE_PAGE)
    # Deploys and false pages have the most kinds, and are what pages most in life.
    usual = (*USUAL_CAUSES, Cause.BAD_DEPLOY, Cause.FALSE_PAGE)
    levels = {
        "easy": ("Two services, one cause and no decoys.", Level(SHORT_CHAINS, usual)),
        "medium": (
            "One cause, among innocent changes and noisy logs.",
            Level(CHAINS, usual, 1, 0.6),
        ),
        "hard": (
            "Two causes at once, more decoys, and customers who retry more.",
            Level(CHAINS[3:], real, 2, 0.9, persistence=(0.35, 0.42)),
        ),
        "unseen": (
            "Topologies, wordings and causes that no other task has.",
            Level(NOVEL_CHAINS, (*usual, *NOVEL_CAUSES, *NOVEL_CAUSES), 1, 0.6, novel=True),
        ),
    }
    return tuple(
        OnCallTask(name=name, summary=summary, pass_mark=0.6, level=level, engine=engine)
        for name, (summary, level) in levels.items()
    )
