from dataclasses import replace

import pytest
from fakes import RAIL, ListAuditTrail, make_session
from rail import decide

from aepo.application.research.episodes.environment import Catalog, refuse_options
from aepo.application.research.episodes.session import Preferences
from aepo.domain.errors import EpisodeNotRunningError, InvalidInputError

GOOD = decide(app_priority=0)


def finish(session, *task, **options):
    episode = session.reset(*task, **options)
    while not episode.done:
        episode = session.step(GOOD)
    return episode


def test_an_episode_is_opened_stepped_and_closed_once():
    audit = ListAuditTrail()
    finish(make_session(audit=audit), seed=1)
    assert [event[0] for event in audit.events] == ["opened", *["stepped"] * 100, "closed"]


def test_no_step_before_a_reset_or_after_the_end():
    session = make_session()
    with pytest.raises(EpisodeNotRunningError, match="reset first"):
        session.step(GOOD)
    ended = finish(session, seed=1)
    with pytest.raises(EpisodeNotRunningError, match="has ended"):
        session.step(GOOD)
    assert session.episode is ended


@pytest.mark.parametrize("seed", [-1, 1.5, True, "1", 2**63])
def test_a_bad_seed_leaves_the_episode(seed):
    session = make_session()
    episode = session.reset(seed=1)
    with pytest.raises(InvalidInputError, match="seed"):
        session.reset(seed=seed)
    assert session.episode is episode


def test_an_unseeded_episode_follows_from_the_last_seed():
    session = make_session()
    session.reset(seed=7)
    assert session.reset().setting.seed == session.randomness.seed_after(7)


def test_adaptive_play_promotes_and_a_plain_reset_forgets_it():
    session = make_session()
    tasks = [finish(session, adaptive=True).setting.task for _ in range(10)]
    assert [task.name for task in tasks] == ["easy"] * 9 + ["medium"]
    assert tasks[8].options() == {"escalation": 2.0}
    assert session.reset().setting.task == RAIL.task("easy")
    assert session.reset(adaptive=True).setting.task == RAIL.task("easy")


def test_a_named_task_is_never_promoted():
    session = make_session()
    for _ in range(12):
        finish(session, RAIL.task("easy"), adaptive=True)
    assert session.reset(adaptive=True).setting.task == RAIL.task("easy", {"escalation": 4.0})


def test_an_environment_may_have_no_campaign_and_no_options():
    plain = replace(RAIL, campaign=None, configure=refuse_options)
    with pytest.raises(InvalidInputError, match="no adaptive play"):
        make_session(plain).reset(adaptive=True)
    with pytest.raises(InvalidInputError, match="unknown option 'size'"):
        plain.task("easy", {"size": 1})


def test_unknown_names_list_the_known_ones():
    with pytest.raises(InvalidInputError, match="easy, medium, hard"):
        RAIL.task("Hard")
    with pytest.raises(InvalidInputError, match="choose from rail"):
        Catalog({"rail": RAIL}).named("road")


def test_preferences_hold_until_changed():
    chosen = Preferences().updated(RAIL, {"task": "hard", "adaptive": True})
    assert chosen.updated(RAIL, {}) == chosen == Preferences(RAIL.task("hard"), True)
    assert chosen.updated(RAIL, {"escalation": 1.0}).task.name == "hard"
    assert chosen.updated(RAIL, {"task": None}) == Preferences(None, True)
    with pytest.raises(InvalidInputError, match="adaptive must be"):
        chosen.updated(RAIL, {"adaptive": "no"})
