import pytest
from fakes import make_session

from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.application.switch.panel import panel_of
from aepo.domain.environments.switch.decisions import NOTHING, Admit, Decisions, Resize

STORM = PIPELINE.task("retry-storm")


def played(rule, steps=60):
    """Each step's observation, reward and panel."""
    session = make_session(PIPELINE)
    now, frames = session.reset(STORM, 0).now, []
    for _ in range(steps):
        now = session.step(rule(now.observation)).now
        frames.append((now.observation, now.reward, panel_of(STORM, now.state)))
    return frames


def test_an_incident_is_named_while_it_lasts_and_a_storm_outlasts_it():
    frames = played(lambda _: NOTHING)
    panels = [panel for _, _, panel in frames]
    assert {tuple(panel["incidents"]) for panel in panels} == {(), ("stall",)}
    for panel, (seen, _, _) in zip(panels, frames[panels[0]["steps_late"] :], strict=False):
        assert panel["incidents"] or seen.slowdown < 3
    assert not panels[0]["retry_storm"]
    assert any(panel["retry_storm"] and not panel["incidents"] for panel in panels)
    assert all(panel["profit"] == panel["untended_profit"] for panel in panels)


def test_shedding_ends_the_storm_and_the_profit_is_the_rewards_in_fees():
    frames = played(
        lambda seen: Decisions(admit=Admit.PERCENT_15 if seen.wait_s > 8 else Admit.ALL)
    )
    last = frames[-1][2]
    assert last["profit"] == pytest.approx(sum(it[1] for it in frames) * last["usual_fees"])
    assert last["profit"] > last["untended_profit"]
    untended = sum(panel["retry_storm"] for _, _, panel in played(lambda _: NOTHING))
    assert sum(panel["retry_storm"] for _, _, panel in frames) < untended / 2


@pytest.mark.parametrize("move", Resize)
def test_the_sizes_are_what_each_move_asks_for(move):
    ((_, _, panel),) = played(lambda _: NOTHING, 1)
    moves = iter([NOTHING, Decisions(move)])
    assert played(lambda _: next(moves), 2)[1][0].asked == panel["sizes"][move]
