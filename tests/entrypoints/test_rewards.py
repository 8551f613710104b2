"""What a language model is paid, told and charged, on every way in."""

import json
import re

import gymnasium
import numpy as np
import pytest
from fakes import NUMERIC, make_session
from stand_in import stand_in_model
from starlette.testclient import TestClient

import aepo
from aepo.adapters.schemas.briefing import briefing_of
from aepo.entrypoints.registry import CATALOG
from aepo.entrypoints.server.container import ServerContainer

TRAINING = 2**52
SUITE = [(each.name, entry.task) for each in NUMERIC for entry in each.suite]


def rewards_on_stopping(env, task, seed, every=1, policy="heuristic"):
    """What TRL would pay after each few steps of a policy, and at its end."""
    environment, trl = CATALOG.named(env), aepo.TrlEnv(env)
    trl.reset(task=task, seed=TRAINING + seed)
    make = environment.other_baselines.get(policy, environment.heuristic)
    rule, session, paid = make(environment.task(task)), trl._session, []
    while session.running:
        if session.episode.steps_taken % every == 0:
            paid.append(trl.get_reward())
        session.step(rule(session.episode.now.observation))
    return paid, trl.get_reward()


def test_halving_the_consumers_and_leaving_earns_next_to_nothing():
    trl, paid = aepo.TrlEnv("pipeline"), []
    for seed in range(4):
        trl.reset(task="mixed", seed=TRAINING + seed)
        trl.act('{"consumers": 11}')
        paid.append(trl.get_reward())
    assert np.mean(paid) < 0.1


@pytest.mark.parametrize(
    ("env", "task"), [("forensics", "mule-ring"), ("ledger", "month-end"), ("triage", "storm")]
)
def test_expert_play_that_is_cut_off_one_step_early_keeps_what_it_earned(env, task):
    paid, whole = rewards_on_stopping(env, task, 1, policy="specialist")
    assert paid[0] == 0
    assert paid[-1] == pytest.approx(whole, abs=0.15)
    assert whole > 0.3


@pytest.mark.parametrize(("env", "task"), SUITE)
def test_leaving_or_a_refused_action_pays_exactly_what_idling_does(env, task):
    environment, trl = CATALOG.named(env), aepo.TrlEnv(env)
    trl.reset(task=task, seed=3)
    rule, session = environment.heuristic(environment.task(task)), trl._session
    for _ in range(3):
        session.step(rule(session.episode.now.observation))
    left = trl.get_reward()
    with pytest.raises(aepo.InvalidInputError):
        trl.act('{"no": "action"}')
    assert (trl.get_reward(), session.episode.steps_taken) == (left, 3)
    while session.running:
        session.step(environment.idle)
    assert session.episode.score == left


@pytest.mark.release
@pytest.mark.parametrize(("env", "task"), SUITE)
@pytest.mark.parametrize("policy", ["heuristic", "specialist"])
def test_a_search_finds_no_step_at_which_a_good_policy_should_stop(env, task, policy):
    every, seeds = (24, 12) if env == "pipeline" else (1, 100)
    runs = [rewards_on_stopping(env, task, seed, every, policy) for seed in range(seeds)]
    longest = max(len(paid) for paid, _ in runs)
    means = np.mean([paid + [whole] * (longest + 1 - len(paid)) for paid, whole in runs], axis=0)
    print(env, policy, f"best stop {means[:-1].max():.3f}, whole {means[-1]:.3f}")
    assert means[:-1].max() <= means[-1] + 0.005


def test_trl_meets_a_graded_seed_only_if_told_to():
    seeds = []
    for trl in (aepo.TrlEnv(), aepo.TrlEnv(training=True), aepo.TrlEnv(training=False)):
        trl.reset(seed=42)
        seeds.append(trl._session.episode.setting.seed)
    assert seeds == [TRAINING + 42, TRAINING + 42, 42]


def test_every_transport_gives_the_rules_of_its_own_task():
    rules = aepo.TrlEnv("root-cause").reset(task="blackout")
    call = {"name": "reset", "arguments": {"task": "blackout"}}
    with TestClient(ServerContainer().app()) as client:
        base = client.get("/").json()["environments"]["root-cause"]

        def rpc(method, params):
            request = {"jsonrpc": "2.0", "id": 1, "method": method, "params": params}
            return client.post(f"{base}/mcp", json=request).json()["result"]

        told = [
            client.post(f"{base}/reset", json={"task": "blackout"}).json()["briefing"],
            json.loads(rpc("tools/call", call)["content"][0]["text"])["briefing"],
        ]
        with client.websocket_connect(f"{base}/ws") as socket:
            socket.send_json({"type": "reset", "data": {"task": "blackout"}})
            told.append(socket.receive_json()["data"]["metadata"]["briefing"])
        assert "Trouble flows" not in client.get(f"{base}/schema").text
    assert len(set(told)) == 1
    assert "All four stay down" in told[0]
    assert told[0] in rules


def test_the_prompts_of_the_storm_and_of_month_end_are_true():
    assert "Your own notes" not in aepo.TrlEnv("triage").reset(task="storm")
    ledger = CATALOG.named("ledger")
    session = make_session(ledger)
    session.reset(ledger.task("month-end"), 0)
    for _ in range(6):
        seen = session.step(ledger.codec.parse_action({"operation": "skip"}, None)).now.observation
        batches = json.loads(briefing_of(ledger).describe(seen))["suspects"]
        assert next(iter(next(iter(batches.values())))) == str(seen.suspects[0].entry_id)


def test_a_small_sample_of_the_suite_is_held_against_baselines_on_the_same_seeds():
    both = {name: name for name in ("heuristic", "specialist")}
    report = aepo.evaluate(both, "ledger", suite=True, episodes=10)
    (task,) = report["suite"]["tasks"]
    scores = [each["score"] for each in report["results"]]
    assert [task[kind]["score"] for kind in ("runbook", "best_known")] == pytest.approx(scores)
    assert task["blind"]["same_seeds"]
    assert task["blind"]["score"] != 0.463


def test_the_suite_has_one_runbook_and_no_priced_rail():
    assert {entry.runbook.source for each in CATALOG for entry in each.suite} == {"heuristic"}
    assert not CATALOG.named("priced-rail").suite


@pytest.mark.slow
def test_shrinking_and_shedding_reaches_the_mark_and_does_not_pass():
    both = {name: name for name in ("shrink", "heuristic")}
    shrink, runbook = aepo.evaluate(both, "pipeline", "mixed", episodes=100)["results"]
    assert shrink["score"] > shrink["pass_mark"]
    assert (shrink["sample_verdict"], runbook["sample_verdict"]) == ("fail", "pass")
    assert shrink["served_share"] < runbook["served_share"] < 1
    lines = [value for name, value in runbook.items() if name.endswith("_per_usual_fee")]
    assert runbook["profit"] == pytest.approx(sum(lines))


def test_a_models_run_of_the_suite_states_its_cost_and_plays_ten_episodes(aepo_cli, monkeypatch):
    with stand_in_model(monkeypatch) as model:
        reply = {"choices": [{"message": {"content": '{"action_type": "submit_report"}'}}]}
        model.usual = lambda _request: json.dumps(reply).encode()
        run = aepo_cli("evaluate", "--suite", "--env", "forensics", "--policy", "llm", "--json")
    assert re.search(r"plays 10 episodes, in roughly [\d,]+ calls and [\d,]+ input", run.err)
    assert run.json["model"]["usage"]["calls"] == 10


def test_an_observation_times_its_scales_is_in_real_units():
    env, typed = gymnasium.make("aepo/Rail-v0").unwrapped, aepo.UnifiedFintechEnv()
    scales = env.observation_scales
    raw = env.reset(seed=1)[0] * list(scales.values())
    assert dict(zip(scales, raw, strict=True)) == pytest.approx(typed.reset(seed=1)[0].model_dump())
