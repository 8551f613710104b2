"""The environment's options and files, and its agreement with a backtest."""

import numpy as np
import pytest
from playing import play

import aepo
from aepo.adapters import example
from aepo.adapters.environments.switch.files import EXAMPLE_SITE, read_history
from aepo.adapters.environments.switch.recall import PipelineRecall
from aepo.adapters.environments.switch.registration import PIPELINE
from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator, interpreted
from aepo.adapters.sources.histories import EXAMPLE
from aepo.adapters.storage.site_file import read_sites
from aepo.application.pipeline.trials import Trials
from aepo.domain.environments.switch.baselines import RunbookPlayer
from aepo.domain.environments.switch.heuristic import by_runbook
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.runbook import Runbook


def task_with(**options):
    return PIPELINE.task("mixed", PIPELINE.read_files(options))


def test_with_fraud_and_retries_off_the_lag_is_near_a_backtests():
    """At a fixed size: the two models differ a little, and rules would magnify that."""
    site, simulator = read_sites(example.SITE)[0], PipelineSimulator(interpreted)
    trials = Trials(read_history(EXAMPLE, None), site, simulator)
    runbook = Runbook(trials.start_consumers, trials.start_consumers)
    trace = trials.run(trials.sites()[0], runbook, 1.0)
    assert trace.lag.max() > 5000

    plain = {"fraud": False, "retries": False, "late": False, "noise": 0.0}
    task = task_with(site=example.SITE, recording="example", **plain)
    lags = [task.truth(moment.state)["lag"] for moment in play(task, RunbookPlayer(runbook))[1:]]
    assert max(lags) == pytest.approx(trace.lag.max(), rel=0.1)


def test_a_site_gives_its_numbers_or_its_intervals_and_an_option_overrules_it():
    fitted = read_sites(EXAMPLE_SITE)[0]
    pause = fitted.estimates["rebalance"]
    assert task_with(site="example").scenario.site.rebalance == (pause.value, pause.value)
    ranges = task_with(site=EXAMPLE_SITE, intervals=True, start_delay=(3, 9)).scenario.site
    assert (ranges.rebalance, ranges.start_delay) == ((pause.low, pause.high), (3, 9))


def test_a_tasks_options_make_it_again_without_its_files():
    task = task_with(site="example", recording="example", hold={"rail": 2})
    assert PIPELINE.task("mixed", task.options()) == task


@pytest.mark.parametrize(
    ("options", "said"),
    [
        ({"rebalance": (8, 2)}, "lower first"),
        ({"partitions": 2.5}, "must be whole"),
        ({"patience": float("nan")}, "patience"),
        ({"hold": {"rail": 9}}, "hold.rail"),
        ({"shares": [0.0, 0.0]}, "not all be zero"),
        ({"shares": [0.5, 0.5], "partitions": 3}, "must be 2"),
        ({"recording": "example"}, "need a site"),
        ({"recording": {"offered": [0.0] * 30}}, "no traffic"),
        ({"recording": {"offered": [1.0] * 30}, "steps": 3}, "holds only 2"),
        ({"site": "missing.toml"}, "missing.toml"),
        ({"site": 3}, "must name a file"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(options, said):
    with pytest.raises(InvalidInputError, match=said):
        task_with(**options)


def test_a_server_which_reads_no_files_refuses_a_site():
    with pytest.raises(InvalidInputError, match="only in Python or on the command line"):
        PIPELINE.task("mixed", {"site": "example"})


def test_a_networks_inputs_are_finite_and_forget_the_last_episode():
    task = task_with(steps=30, calm_s=(0, 30))
    features = [PIPELINE.codec.features(each.observation)[None] for each in play(task, by_runbook)]
    recall, nothing = PipelineRecall(1), np.zeros((1, 8), np.int64)
    first, second = (
        np.vstack([recall.inputs(f, nothing, np.array([f is features[0]])) for f in features])
        for _ in range(2)
    )
    assert np.isfinite(first).all()
    assert np.array_equal(first, second)


def test_the_example_site_gives_the_episodes_that_it_was_released_with():
    env = aepo.TypedEnv("pipeline", task="mixed", site="example", intervals=True)
    env.reset(seed=1)
    assert sum(env.step({})[1] for _ in range(30)) == pytest.approx(0.3502918815427878)
