"""A sample of what Kubernetes 1.34's controller decided, and of what KEDA 2.20 served."""

from pathlib import Path

from autoscalers import matches

REAL = Path(__file__).with_name("real")


def test_every_decision_is_the_controllers():
    found = matches([REAL / "hpa.jsonl"])
    assert found["decisions"] == (729, 729)
    assert {"decisions: cpu", "decisions: several", "decisions: failing"} <= found.keys()


def test_every_value_and_refusal_is_kedas():
    expected = {"refused or accepted": (20, 20), "values": (68, 68), "active": (56, 56)}
    assert matches([REAL / "keda.jsonl"]) == expected
