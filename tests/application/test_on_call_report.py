"""Recorded shifts, played again and set beside the baselines."""

import pytest
from fakes import FakeRandomSource
from shifts import ON_CALL

from aepo.application.on_call.report import one_shift, summary
from aepo.application.research.episodes.replay import Entry, Opening
from aepo.application.research.episodes.session import Session
from aepo.application.research.evaluation.recorded import Recorded, from_run, from_trail
from aepo.application.research.evaluation.records import CallRecord, EpisodeRecord, StepRecord
from aepo.domain.errors import InvalidInputError

LOOK = {"tool_name": "describe", "arguments": {"subject": "notes"}}


@pytest.fixture
def session():
    return Session.open(ON_CALL, FakeRandomSource())


def investigated(session, seed):
    rule, episode = ON_CALL.heuristic(None), session.reset(ON_CALL.task("easy"), seed)
    while not episode.done:
        episode = session.step(rule(episode.now.observation))
    actions = [ON_CALL.codec.action_json(each) for each in session.actions]
    return Recorded("on-call", "easy", seed, "mine", actions, episode.score, 100)


def test_trials_give_pass_k_and_the_baselines_play_the_same_seeds(session):
    first, second = (investigated(session, seed) for seed in (1, 2))
    report = summary(session, [first, first, second, second._replace(fell_back=True, tokens=500)])
    mine, heuristic = report["all"]["mine"], report["all"]["heuristic"]
    assert mine["score"] == pytest.approx(heuristic["score"])
    assert (mine["pass_k"], heuristic["pass_k"]) == ([0.75, 0.5], [1.0])
    assert (mine["tokens"], heuristic["tokens"]) == (200, None)
    assert sum(rows["nobody"]["episodes"] for rows in report["by_cause"].values()) == 2


def test_other_rules_and_other_seeds_are_refused(session):
    left = Recorded("on-call", "easy", 1, "mine", [LOOK])
    with pytest.raises(InvalidInputError, match=r"recorded with 0\.5"):
        summary(session, [left._replace(score=0.5)])
    with pytest.raises(InvalidInputError, match="different seeds"):
        summary(session, [left, left._replace(seed=2, policy="yours")])


def test_a_shift_that_was_left_is_shown_to_its_end(session):
    shown = one_shift(session, Recorded("on-call", "easy", 1, "mine", [LOOK]))
    assert [each["tool_name"] for each in shown["calls"]] == ["describe", "resolve"]
    assert "PAGE" in shown["page"]
    assert shown["verdict"]["profit"] == shown["verdict"]["nobody"]


def test_a_trails_interleaved_episodes_are_told_apart():
    entries = [
        Entry(1, "a", {"policy": "p"}, Opening("on-call", "easy", {}, 1)),
        Entry(2, "b", {"policy": "p"}, Opening("on-call", "hard", {}, 2)),
        Entry(3, "a", {"flags": ["fallback"]}, action=LOOK),
        Entry(4, "b", {}, action=LOOK),
        Entry(5, "a", {"score": 0.25}),
        Entry(6, "never opened", {}),
    ]
    assert from_trail(entries) == [
        Recorded("on-call", "easy", 1, "p", [LOOK], 0.25, fell_back=True),
        Recorded("on-call", "hard", 2, "p", [LOOK]),
    ]


def test_an_attempt_that_was_played_again_counts_once():
    def record(score):
        step = StepRecord(LOOK, (), 0.0, [CallRecord([], "", None, 1.0, 30, 4)])
        return EpisodeRecord("on-call", "easy", "llm", 1, 0, score, True, {}, {}, [], [step])

    assert from_run(map(record, (0.1, 0.9))) == [
        Recorded("on-call", "easy", 1, "llm", [LOOK], 0.9, 34)
    ]
