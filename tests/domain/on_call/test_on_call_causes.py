"""Each cause does harm, its remedy helps, its temptation hurts, and the investigator finds it."""

from statistics import mean

import numpy as np
import pytest
from shifts import ON_CALL, InterpretedEngine, Shift, shift_with

from aepo.domain.environments.core.draws import Draws
from aepo.domain.environments.on_call.oracle import CHANGE_PRICE, followed, temptations
from aepo.domain.environments.on_call.players.investigator import investigate
from aepo.domain.environments.on_call.players.reading import Following
from aepo.domain.environments.on_call.players.scripts import MOVES
from aepo.domain.environments.on_call.tools.act import Act, carried_out
from aepo.domain.environments.on_call.world.faults import NOVEL_CAUSES, USUAL_CAUSES, Cause
from aepo.domain.environments.on_call.world.incident import draw_incident
from aepo.domain.environments.on_call.world.runs import Run, played

KINDS = {
    Cause.BANK: ("slow", "failing"),
    Cause.BAD_DEPLOY: ("slow", "errors", "queries"),
    Cause.AUTOSCALER: ("capped", "flapping"),
    Cause.FALSE_PAGE: ("markers", "dead exporter", "replay"),
}
USUAL = [(cause, kind) for cause in USUAL_CAUSES for kind in KINDS.get(cause, [None])]
REAL = [each for each in Cause if each is not Cause.FALSE_PAGE]


@pytest.mark.parametrize("cause", REAL)
def test_the_oracle_saves_much_and_each_temptation_costs_more_than_nobody(cause):
    harms = []
    for skip in range(3):
        # A flapping group is pushed into another cycle by hand, which may be better or worse.
        kind = "capped" if cause is Cause.AUTOSCALER else None
        shift = shift_with(cause, kind, "unseen" if cause in NOVEL_CAUSES else "medium", skip)
        nobody, oracle = shift.task.counterfactuals(shift.now.state)
        assert oracle.profit > nobody.profit + 0.03
        tried = (
            followed(shift.task.engine, shift.incident, shift.now.state.paged, [(0, act)])
            for act in temptations(shift.incident, shift.fault).values()
        )
        harms += [nobody.profit - each.profit for each in tried]
    if cause is Cause.AUTOSCALER:  # Scaling by hand is undone before it does good or harm.
        assert abs(mean(harms)) < 0.02
    elif cause is not Cause.RETRY_STORM:
        assert mean(harms) > CHANGE_PRICE / 2


@pytest.mark.parametrize(("cause", "kind"), USUAL)
def test_the_investigator_names_each_cause_and_saves_most_of_the_money(cause, kind):
    verdict = shift_with(cause, kind).played_by(ON_CALL.heuristic)
    assert (verdict.diagnosis, verdict.harm) == (1.0, 0.0)
    assert verdict.saved > 0.5
    assert (verdict.minutes_to_mitigate is None) == (cause is Cause.FALSE_PAGE)


@pytest.mark.parametrize("cause", [Cause.BOTNET, Cause.POISON, Cause.AUTOSCALER, Cause.SALE])
def test_without_metrics_it_reads_the_logs(cause):
    assert shift_with(cause).played_by(Following(investigate, "query")).diagnosis == 1.0


@pytest.mark.parametrize(
    ("cause", "tool"), [(Cause.BOTNET, "logs"), (Cause.BAD_DEPLOY, "describe")]
)
def test_some_names_are_found_by_one_tool_only(cause, tool):
    assert shift_with(cause).played_by(Following(investigate, tool)).saved < 0.3


def test_on_hard_it_finds_two_causes():
    shifts = [Shift(ON_CALL.task("hard"), seed) for seed in range(6)]
    assert all(len({fault.cause for fault in each.incident.faults}) == 2 for each in shifts)
    assert mean(each.played_by(ON_CALL.heuristic).diagnosis for each in shifts) > 0.6


@pytest.mark.parametrize(
    "script", [*MOVES.values(), ON_CALL.other_baselines["page-only"].procedure]
)
def test_no_script_mends_a_poison_message(script):
    assert shift_with(Cause.POISON).played_by(Following(script)).score < 0.1


def test_only_unseen_draws_the_novel_causes_names_and_shapes():
    def drawn(name):
        task, dice = ON_CALL.task(name), Shift(ON_CALL.task(name), 0).dice
        incidents = [draw_incident(Draws(dice, 60 * at), task.level) for at in range(60)]
        services = [each.system.services for each in incidents]
        return (
            {fault.cause for each in incidents for fault in each.faults} & {*NOVEL_CAUSES},
            {each.name for chain in services for each in chain},
            {tuple(each.role for each in chain) for chain in services},
        )

    novel = drawn("unseen")
    assert novel[0] == {*NOVEL_CAUSES}
    for name in ("easy", "medium", "hard"):
        assert all(ours.isdisjoint(theirs) for ours, theirs in zip(drawn(name), novel, strict=True))


@pytest.mark.parametrize(
    ("cause", "kind", "acts"),
    [
        (Cause.POLL_TIMEOUT, None, ["reset_offsets"]),
        (Cause.CRASH_LOOP, None, ["scale", "verify"]),
        (Cause.FALSE_PAGE, "dead exporter", ["restart"]),
    ],
)
def test_the_interpreter_plays_the_plant_as_the_compiler_does(cause, kind, acts):
    shift = shift_with(cause, kind, "easy")
    incident = shift.incident._replace(faults=(shift.fault._replace(onset=1),), orders=())
    values = {"scale": "9", "verify": "on"}
    done = [Act(name, shift.service.name, values.get(name, "")) for name in acts]
    orders = [order for act in done for order in carried_out(incident, (), act, 11).orders]
    ours, theirs = (
        np.concatenate(played(engine, incident, Run(), orders, 15).scrapes)
        for engine in (InterpretedEngine(), shift.task.engine)
    )
    np.testing.assert_allclose(ours, theirs, rtol=1e-9)
