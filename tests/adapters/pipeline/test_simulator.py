import numpy as np
import pytest
from pipelines import PLAIN, SITE, steps

from aepo.adapters.manifests.loader import read_runbook
from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.application.pipeline.simulation import Load
from aepo.domain.pipeline.scaling.autoscaler import Autoscaler
from aepo.domain.pipeline.scaling.runbook import Runbook
from aepo.domain.pipeline.scaling.triggers import CpuUse, Source, Trigger

RULES = """
version = 1
every = "5s"
consumers = { min = 1, max = 6 }
rules = [
  { when = "wait > 4", cooldown = "10s", add_consumers = 2 },
  { when = "lag > 300", admit = 0.5 },
  { when = "lag > 200", page = "late" },
  { when = "lag < 50", for = "10s", consumers = 1 },
]
"""
KEDA = """
kind: ScaledObject
apiVersion: keda.sh/v1alpha1
spec:
  triggers: [{type: kafka, metadata: {lagThreshold: 50, topic: t, limitToPartitionsWithLag: true}}]
"""
COMPILED = PipelineSimulator()
KEYED = SITE._replace(shares=(0.4, 0.1, 0.2, 0.2, 0.1), coherence=0.001, stagger=0.3)
LOAD = Load(steps((40, 10.0), (60, 70.0), (100, 5.0)), steps((80, 0.04), (120, 0.07)), 30.0)


@pytest.mark.parametrize("cooperative", [False, True])
@pytest.mark.parametrize(("name", "text"), [("r.toml", RULES.replace("", "")), ("k.yaml", KEDA)])
def test_a_compiled_run_equals_an_interpreted_one(tmp_path, name, text, cooperative):
    (tmp_path / name).write_text(text)
    runbook, site = read_runbook(tmp_path / name).runbook, KEYED._replace(cooperative=cooperative)
    compiled, plain = (each.run(site, LOAD, runbook, 1, every=15) for each in (COMPILED, PLAIN))
    np.testing.assert_equal(vars(compiled), vars(plain))
    assert len(set(plain.consumers)) > 1


@pytest.mark.parametrize("simulator", [COMPILED, PLAIN])
def test_replays_at_once_equal_each_by_itself(simulator):
    sites = [KEYED, KEYED._replace(own=0.05), KEYED._replace(shares=(0.2,) * 5)]
    changes, seconds = np.array([[50, 120], [70, 70], [60, 500]]), np.arange(0, 200, 7)
    for count in (2, 3):
        played = simulator.replays(
            sites[:count], LOAD, np.array([1, 4, 2]), changes[:count], seconds
        )
        for site, (up, down), run in zip(sites, changes, played, strict=False):
            sizes = steps((up, 1), (down - up, 4), (200, 2))[:200].astype(int)
            alone = simulator.replay(site, LOAD, sizes)
            np.testing.assert_equal(run, [alone.lag[seconds], alone.wait[seconds]])
    with pytest.raises(ValueError, match="no such second"):
        simulator.replays(sites, LOAD, np.array([1, 4, 2]), changes, seconds + 10)


def test_an_autoscaler_on_cpu_acts_on_samples_that_are_up_to_15_s_old():
    trigger = Trigger(Source.CPU, 50.0, cpu=CpuUse(1.0, 0.0, 0.05))
    runbook = Runbook(1, 5, autoscaled=True, autoscaler=Autoscaler((trigger,)))
    load = Load(steps((100, 5.0), (100, 19.0)), steps((200, 0.04)), 0.0)
    sites = [SITE._replace(phase=it / 40, start_delay=0.0) for it in range(40)]
    runs = [COMPILED.run(it, load, runbook, 1) for it in sites]
    delays = [int(np.argmax(it.consumers > 1)) - 100 for it in runs]
    # The mean of 15 s passes the target after 7 s. Then come the sample's age, and the next sync.
    assert np.mean(delays) == pytest.approx(7 + 7 + 7, abs=2.5)
    np.testing.assert_equal(vars(runs[7]), vars(PLAIN.run(sites[7], load, runbook, 1)))
