import numpy as np
import pytest
from pipelines import PLAIN, SITE, steps

from aepo.adapters.manifests.loader import read_runbook
from aepo.adapters.simulation.pipeline.simulator import PipelineSimulator
from aepo.application.pipeline.simulation import Load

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
