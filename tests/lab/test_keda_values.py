"""keda_values.jsonl.gz holds what KEDA 2.20.2 served on Apache Kafka, for 60 ScaledObjects."""

import gzip
import json
from pathlib import Path

import pytest

from lab.errors import LabError
from lab.stand_ins.keda_values import ScaledObject
from lab.stand_ins.offsets import Offsets

RECORDED = gzip.decompress((Path(__file__).parent / "keda_values.jsonl.gz").read_bytes())
CASES = [json.loads(line) for line in RECORDED.splitlines()]
ACCEPTED = [case for case in CASES if "refused" not in case]


def served(case):
    """KEDA had polled each state more than once before its values were read."""
    scaled = ScaledObject(case["name"], case["spec"])
    for state in case["states"]:
        offsets = Offsets(state["end"], state["committed"])
        scaled.read(offsets, None)
        yield state, scaled.read(offsets, None).values()


def test_every_value_is_the_one_that_keda_served():
    pairs = [
        (
            (case["name"], [it.value for it in values]),
            (case["name"], [*map(float, state["values"])]),
        )
        for case in ACCEPTED
        for state, values in served(case)
    ]
    assert len(pairs) == 204
    assert [pair for pair in pairs if pair[0] != pair[1]] == []


def test_an_object_is_active_when_keda_said_so_but_for_one_unexplained_state():
    differing = [
        (case["name"], number)
        for case in ACCEPTED
        for number, (state, values) in enumerate(served(case))
        if any(it.active for it in values) != state["active"]
    ]
    assert differing == [("g0", 0)]


def test_the_autoscalers_are_those_that_keda_made():
    for case in ACCEPTED:
        assert ScaledObject(case["name"], case["spec"]).hpa() == case["hpa"]


def test_what_keda_refused_is_refused_for_the_same_options():
    refused = [case for case in CASES if "refused" in case]
    assert len(refused) == 9
    for case in refused:
        with pytest.raises(LabError) as error:
            ScaledObject(case["name"], case["spec"])
        options = [word for word in str(error.value).split()[2:] if not word.islower()]
        assert options
        assert all(option in case["refused"] for option in options)
