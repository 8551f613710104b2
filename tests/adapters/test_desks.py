"""The four desks' codecs, routes and libraries, where conformance says nothing."""

import json
import random
from itertools import permutations
from pathlib import Path

import gymnasium
import numpy as np
import pytest
from fakes import DESKS, FakeClock, FakeRandomSource, FakeTape
from serving import in_process
from starlette.testclient import TestClient

import aepo
from aepo.adapters.environments.forensics.networkx_graphs import NetworkxGraphs
from aepo.application.research.policies.baselines import RandomPolicy
from aepo.application.research.policies.language import LanguagePolicy, Reply
from aepo.domain.environments.core.draws import Draws
from aepo.entrypoints.server.container import ServerContainer
from aepo.entrypoints.wiring import CoreContainer


@pytest.mark.parametrize(
    ("env", "action", "cause"),
    [
        ("triage", {"alert_id": "A99", "action_type": "IGNORE"}, "'A99' is not waiting"),
        ("triage", {"alert_id": "A1", "action_type": "PANIC"}, "action_type: Input should be"),
        ("triage", [10, 0], "the alert's slot must be from 0 to 9"),
        ("root-cause", {"action_type": "scale_up"}, "target: scale_up needs one"),
        ("root-cause", {"action_type": "clear_cache", "target": "api"}, "cannot act on api"),
        ("root-cause", {"action_type": "diagnose"}, "root_causes: give at least one"),
        ("ledger", {"operation": "revert", "entry_id": 1}, "a revert takes none"),
        ("ledger", {"operation": "fix", "entry_id": True}, "entry_id: Input should be"),
        ("forensics", {"action_type": "query_entity"}, "entity_id: query_entity needs one"),
        ("forensics", {"action_type": "view_network", "pattern": "cycles"}, "takes none"),
    ],
)
def test_a_bad_action_is_named(env, action, cause):
    typed = aepo.TypedEnv(env)
    before, _ = typed.reset(seed=0)
    with pytest.raises(aepo.InvalidInputError, match=cause):
        typed.step(action)
    assert typed.state() == before


@pytest.mark.parametrize(
    ("env", "options"),
    [
        ("ledger", {"num_transactions": 10_001}),
        ("ledger", {"budget": float("nan")}),
        ("ledger", {"budget": 1e308}),
        ("ledger", {"error_probability": 0}),
        ("forensics", {"num_entities": 39}),
        ("root-cause", {"pinned": "yes"}),
    ],
)
def test_a_bad_option_is_named(env, options):
    with pytest.raises(aepo.InvalidInputError, match=f"option {next(iter(options))}"):
        aepo.TypedEnv(env, **options)


def test_the_ledger_is_four_numbers_and_three_actions():
    options = {"num_transactions": 40, "error_probability": 0.25, "budget": 80, "max_steps": 10}
    env = gymnasium.make("aepo/LedgerRepair-v0", **options)
    assert env.action_space == gymnasium.spaces.Discrete(3)
    assert env.reset(seed=0)[0] == pytest.approx([0.25, 0, 0, 40])
    assert env.step(1)[1] == -1.5  # With nothing to revert, it skips.
    assert env.step(0)[0] == pytest.approx([9 / 40, 10, 2, 40])


def test_diagnose_gives_no_verdict_until_the_end():
    with TestClient(ServerContainer().app()) as client:

        def post(route, **body):
            return client.post(f"/envs/root-cause/{route}", json=body)

        assert post("diagnose", root_causes=["api"]).status_code == 409
        replies = []
        for claim in ("api", "database"):
            post("reset", seed=1, options={"pinned": True})
            replies.append((post("diagnose", root_causes=[claim]).json(), post("grader").json()))
            assert post("diagnose", root_causes=["cache"]).status_code == 422
        assert replies[0] == replies[1]
        assert replies[0][0] == {"correct": None, "done": False, "step_count": 1}
        post("step", action={"action_type": "repair_database"})
        last = post("step", action={"action_type": "no_op"}).json()
        assert last["info"]["truth"]["diagnosis_correct"] is True
        verdicts = [
            post("diagnose", root_causes=[c]).json()["correct"] for c in ("api", "database")
        ]
        assert verdicts == [False, True]


@pytest.mark.parametrize(
    ("env", "reply", "cause"),
    [
        ("triage", {"alert_id": "A99", "action_type": "IGNORE"}, "not waiting"),
        ("ledger", {"operation": "revert"}, "nothing to revert"),
        ("ledger", {"operation": "fix", "entry_id": 99}, "not a listed suspect"),
        ("forensics", {"action_type": "query_entity", "entity_id": "E0"}, "not on this page"),
        ("forensics", {"action_type": "flag_suspicious", "transaction_id": "T1"}, "not on this"),
    ],
)
def test_a_model_is_told_why_its_action_is_impossible(env, reply, cause):
    player = aepo.TrlEnv(env)
    player.reset(seed=0)
    with pytest.raises(aepo.InvalidInputError, match=cause):
        player.act(json.dumps(reply))


class Parrot:
    """A model that repeats what was possible at some earlier step, and may be no longer."""

    def __init__(self, replies):
        self.replies, self.choose = replies, random.Random(0).choice

    def reply(self, conversation, seconds_left):
        return Reply(self.choose(self.replies))


@pytest.mark.parametrize("environment", DESKS, ids=lambda each: each.name)
def test_no_reply_from_a_model_stops_an_episode(environment):
    task, briefing = environment.tasks[-1], environment.briefing
    actions = in_process(environment, task, 0)[0][:-1]
    if environment.name == "root-cause":
        actions = [{"action_type": "diagnose", "root_causes": ["api"]}]
    chance = RandomPolicy(environment.codec, FakeRandomSource())
    model = Parrot([json.dumps(action) for action in actions])
    policy = LanguagePolicy(model, briefing, chance, FakeClock(), 1.0)
    played = CoreContainer().runner().play(task, policy, np.arange(3))
    assert 0 < played.flags["fallback"] < played.steps


def test_networkx_finds_brokers_and_stops_at_the_limits():
    graphs, ring = NetworkxGraphs(), [(3, 1), (1, 2), (2, 3)]
    assert graphs.betweenness([(0, 1), (1, 2)]) == {0: 0, 1: 0.5, 2: 0}
    assert (graphs.cycles(ring, 3, 9), graphs.cycles(ring, 2, 9)) == ([[1, 2, 3]], [])
    assert len(graphs.cycles(list(permutations(range(40), 2)), 6, 500)) == 500


@pytest.mark.parametrize("seed", range(12))
def test_small_graphs_get_the_answers_that_networkx_gives(seed):
    import networkx

    edges = sorted(random.Random(seed).sample(list(permutations(range(25), 2)), 1 + 6 * seed))
    graph, ours = networkx.DiGraph(edges), NetworkxGraphs()
    assert ours.betweenness(edges) == networkx.betweenness_centrality(graph)
    cycles = networkx.simple_cycles(graph, length_bound=6)
    from_lowest = [c[c.index(min(c)) :] + c[: c.index(min(c))] for c in cycles]
    assert ours.cycles(edges, 6, 500) == sorted(from_lowest)


def test_a_tape_holds_the_draws_that_the_rolls_give():
    dice = CoreContainer().randomness().dice(7)
    tape, draws = dice.tape(2000), Draws(dice)
    assert list(tape.uniforms[:2000]) == [draws.uniform() for _ in range(2000)]
    draws = Draws(dice)
    assert tape.belows(0, 2, range(900, 1, -1), 899) == [draws.below(n) for n in range(900, 1, -1)]


@pytest.mark.parametrize("after", [[], [(0, 1), (39, 0)]])
def test_a_tapes_pairs_are_those_that_its_draws_give(after):
    tape = CoreContainer().randomness().dice(7).tape(2000)
    ours, plain = (each.pairs(3, 8, 40, 200, after) for each in (tape, FakeTape(tape.uniforms)))
    for column, expected in zip(ours, plain, strict=True):
        assert column.numbers == list(expected.numbers)
        assert all(column.places_of(n) == expected.places_of(n) for n in range(41))


def test_a_trail_outlives_a_change_in_fakers_names(aepo_cli):
    env = aepo.TypedEnv("forensics", audit="trail")
    seen, _ = env.reset(seed=0)
    env.step({"action_type": "query_entity", "entity_id": seen.subject_id})
    env.step({"action_type": "analyze_pattern", "pattern": "cycles"})
    text = Path("trail").read_text()
    Path("trail").write_text(text.replace(json.dumps(seen.entities[0].name), '"Another"'))
    assert "Another" in Path("trail").read_text()
    assert aepo_cli("replay", "trail").code == 0


@pytest.mark.parametrize(("env", "policy"), [("triage", "threshold"), ("ledger", "greedy")])
def test_each_baseline_is_a_named_policy(aepo_cli, env, policy):
    run = ["evaluate", "--env", env, "--task", "easy", "--episodes", 5, "--json"]
    chance, rule = aepo_cli(*run, "--policy", "random", policy).json["results"]
    assert rule["score"] > chance["score"] + 0.15
    with TestClient(ServerContainer().app()) as client:
        asked = {"policy": policy, "task": "easy", "episodes": 5, "seed": 1000}
        assert client.post(f"/envs/{env}/baseline", json=asked).json()["results"] == [rule]
        assert client.post("/baseline", json=asked).status_code == 422


def test_options_on_the_command_line_change_every_task(aepo_cli):
    run = ["evaluate", "--env", "ledger", "--policy", "greedy", "--episodes", 2, "--option"]
    report = aepo_cli(*run, "max_steps=3", "budget=99.5", "--json").json
    assert [each["steps"] for each in report["results"]] == [6, 6, 6, 6]
    assert report["options"] == {"max_steps": 3, "budget": 99.5}
    for option in ("budget=lots", "budget=-1", "budget", "budget=" + "[" * 100_000):
        refused = aepo_cli(*run, option)
        assert (refused.code, "budget" in refused.err) == (2, True)
