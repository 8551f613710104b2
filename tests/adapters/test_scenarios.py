from pathlib import Path

import gymnasium
import pytest

import aepo
from aepo.adapters.environments.rail.kernel import RAIL_KERNEL
from aepo.adapters.simulation.numba.compiled_kernel import compiled
from aepo.entrypoints.wiring import CoreContainer

PRICED = CoreContainer.catalog().named("priced-rail")
TWEAK = 'extends = "medium"\n[phases.spike]\nsteps = 10\n[rules.queue]\ncrash_lag = 5000\n'


@pytest.mark.parametrize("task", PRICED.tasks, ids=lambda task: task.name)
def test_what_show_prints_is_the_same_task(aepo_cli, task):
    Path("copy.toml").write_text(aepo_cli("scenario", "show", task.name, "--env", task.env).out)
    arguments = ["evaluate", "--policy", "random", "--episodes", 50, "--json"]
    (copy,) = aepo_cli(*arguments, "--scenario", "copy.toml").json["results"]
    (original,) = aepo_cli(*arguments, "--env", task.env, "--task", task.name).json["results"]
    assert copy == original | {"task": f"my-{task.name}"}


def test_a_file_overrides_a_few_values_everywhere_without_recompiling(aepo_cli):
    Path("short.toml").write_text(TWEAK, encoding="utf-8-sig")
    env = gymnasium.make("aepo/PricedRail-v0", scenario="short.toml", audit="trail.jsonl")
    envs = gymnasium.make_vec("aepo/PricedRail-v0", num_envs=1, scenario=Path("short.toml"))
    assert env.reset(seed=1)[1]["task"] == "short"
    envs.reset(seed=1)
    for _ in range(50):
        *single, _ = env.step([0, 1, 1, 0, 0, 0])
        assert single[1] == envs.step([[0, 1, 1, 0, 0, 0]])[1][0]
    assert single[3]
    (built_in := gymnasium.make_vec("aepo/PricedRail-v0", task="hard")).reset()
    assert envs._batch._variant == built_in._batch._variant
    assert len(compiled(RAIL_KERNEL).autoreset_loop(envs._batch._variant).signatures) == 1
    assert aepo.UnifiedFintechEnv().reset(options={"scenario": "short.toml"})[1]["task"] == "short"
    Path("short.toml").unlink()
    assert aepo_cli("replay", "trail.jsonl").code == 0


@pytest.mark.slow
def test_a_file_is_trained_on(aepo_cli):
    Path("short.toml").write_text(TWEAK)
    trained = aepo_cli(
        "train", "--scenario", "short.toml", "--set", "rounds=2", "--episodes", 2, "--json"
    )
    assert trained.json["training"]["tasks"] == ["short"]


def test_the_catalogue_itself_never_opens_a_file():
    with pytest.raises(aepo.InvalidInputError, match="valid dictionary"):
        PRICED.task(None, {"scenario": "festival-sale"})
    with pytest.raises(aepo.InvalidInputError, match="not both"):
        PRICED.task("hard", {"scenario": {"extends": "easy"}})


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (
            "[rules.queue]\ncrash_lga = 1",
            "'crash_lga' in rules.queue (did you mean crash_lag?): allowed",
        ),
        (
            "[phases.normal]\nrisk = [30, 5]",
            "phases.normal.risk must be [low, high], the lower first",
        ),
        (
            "[phases.normal]\nburst_chance = 1.5",
            "burst_chance must be a number from 0 to 1, not 1.5",
        ),
        ("[phases.normal.bank]\ndegrades = nan", "bank.degrades must be a number from 0 to 1"),
        ("[phases.spike]\nsteps = 1", "unknown key 'spike' in phases: allowed are normal"),
        ("phases = []", "phases must be a list of 1 to 1,000 phases"),
        ("[[phases]]\nsteps = 1e9", "phases[1].steps must be a whole number from 1 to 10,000"),
        ("[[phases]]\nsteps = 9000\n[[phases]]\nsteps = 9000", "at most 10,000, not 18000"),
        ("steps = 5\n[[phases]]\nsteps = 5\n[[phases]]\nsteps = 5", "to reach the last phase"),
        ("[[phases]]\nkind = 'storm'\nsteps = 1", "kind must be one of normal, spike"),
        ("[[phases]]\nkind = 'spike'", "phases[1].steps is missing"),
        ("[rules.queue]\ncrash_lag = 2000", "crash_lag must be above warning_lag (3000)"),
        ("[rules.noise]\nlag = 5", "rules.noise.lag must be at most"),
        ("shuffled = 'yes'", "shuffled must be true or false"),
        ("version = 2", "version must be 1"),
        ("env = 'priced-rail'", "env must be the environment in use, rail"),
        ("steps = ", "not valid TOML"),
        ("a = " + "[" * 5000, "nested more than 32 levels"),
    ],
    ids=lambda text: text[:30],
)
def test_a_mistake_names_the_key_and_what_is_allowed(aepo_cli, text, message):
    Path("mine.toml").write_text(f'extends = "easy"\n{text}\n')
    code, _, err = aepo_cli("scenario", "show", "--env", "rail", "--scenario", "mine.toml")
    assert code == 2
    assert message in err


def test_an_empty_or_missing_file(aepo_cli):
    Path("empty.toml").touch()
    assert "no phases" in aepo_cli("scenario", "show", "--scenario", "empty.toml").err
    assert "festival-sale" in aepo_cli("scenario", "show", "--scenario", "absent.toml").err


def test_show_prints_an_example_by_its_name(aepo_cli):
    assert 'name = "festival-sale"' in aepo_cli("scenario", "show", "festival-sale").out
