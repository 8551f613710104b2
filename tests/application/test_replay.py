import pytest
from fakes import RAIL, ListAuditTrail, make_runner, use_cases

from aepo.application.research.episodes.environment import Catalog
from aepo.application.research.episodes.replay import (
    Entry,
    Opening,
    Replay,
    closing_facts,
    first_mismatch,
    opening_facts,
    step_facts,
)
from aepo.application.research.policies.baselines import RulePolicy
from aepo.domain.errors import InvalidInputError

replay = Replay(Catalog({"rail": RAIL}), *use_cases()[:2])


def trail(seed):
    audit, codec = ListAuditTrail(), RAIL.codec
    make_runner(audit).play_one(RAIL.task(), RulePolicy("heuristic", RAIL.heuristic), seed)
    (_, first), *steps, (_, last) = audit.events
    name = f"seed-{seed}"
    return [
        Entry(1, name, opening_facts(first, codec), Opening("rail", "easy", {}, seed)),
        *(
            Entry(line, name, step_facts(episode, codec), action=codec.action_json(action))
            for line, (_, episode, action, _) in enumerate(steps, 2)
        ),
        Entry(102, name, closing_facts(last)),
    ]


def test_interleaved_and_unfinished_episodes_are_confirmed():
    mixed = [entry for pair in zip(trail(1), trail(2), strict=True) for entry in pair]
    assert replay(mixed[:-1]) == (2, 200, 1, None)


def test_the_first_difference_is_named():
    entries = trail(1)
    entries[7].facts["reward_breakdown"]["bonus"] = 0.5
    entries[9].facts["reward"] = 0.0
    assert replay(entries).difference == (8, "seed-1", 7, "reward_breakdown.bonus", 0.5, 0.0)


def test_lists_are_compared_item_by_item_within_tolerance():
    assert first_mismatch({"a": [1.0, 2.0]}, {"a": [1.0 + 1e-12, 3.0]}) == ("a.1", 2.0, 3.0)


@pytest.mark.parametrize(("kept", "message"), [(slice(0), "no episode"), (slice(1, 5), "line 2")])
def test_an_empty_or_headless_trail_is_no_confirmation(kept, message):
    with pytest.raises(InvalidInputError, match=message):
        replay(trail(1)[kept])


def test_episodes_of_one_id_are_told_apart_and_a_bad_action_is_still_named():
    def unnamed(seed):
        return [e._replace(episode_id="same", facts={**e.facts, "seed": seed}) for e in trail(seed)]

    mixed = [entry for pair in zip(unnamed(1), unnamed(2), strict=True) for entry in pair]
    assert replay(mixed) == (2, 200, 0, None)
    mixed[4] = mixed[4]._replace(action={})
    with pytest.raises(InvalidInputError, match="line 3: risk_decision"):
        replay(mixed)
