"""The readers, on a vocabulary that is not the rail's."""

import subprocess
import sys

import numpy as np

from aepo.adapters.environments.rail.telemetry.mapping import (
    TelemetryMapping,
    mapping_from_document,
)
from aepo.adapters.environments.rail.telemetry.tables import read_recording
from aepo.application.rail.shadow.gap_filling import SystemMemory, fill_gaps
from aepo.application.recordings.readings.vocabulary import LoggedAction, Measure, Vocabulary

TANK = Vocabulary(
    (Measure("level", units={"l": 1, "hl": 100}, critical=10, required=True), Measure("heat")),
    (LoggedAction("valve", ("shut", "open")),),
)


def test_units_critical_lines_and_actions_are_the_vocabularys():
    document = {
        "signals": {"level": {"from": "a", "unit": "hl", "critical": 2}},
        "actions": {"valve": {"from": "b"}},
    }
    mapping = mapping_from_document(document, TANK)
    found = read_recording([b"a,b\n1,Open\n40 l,0\n"], "f", mapping)
    assert (found.values[:, 0].tolist(), found.actions.tolist()) == ([5, 2], [[1], [0]])


def test_gaps_are_filled_with_the_given_stand_ins():
    found = read_recording([b"time,level\n0,7\n30,\n"], "f", TelemetryMapping(vocabulary=TANK))
    (batch,), memory = found.batches(), SystemMemory()
    stand_ins = {"level": np.nan, "heat": 20}
    filled = fill_gaps(batch, found.expectations, stand_ins, memory, memory.group(None, 2))
    assert filled.values.tolist() == [[7, 20], [7, 20]]


def test_a_server_starts_without_the_readers_or_the_charts():
    script = (
        "import sys; from aepo.entrypoints.server.container import ServerContainer;"
        "ServerContainer().app(); print(*sys.modules)"
    )
    loaded = subprocess.check_output([sys.executable, "-c", script], text=True).split()
    assert not {"aepo.adapters.environments.rail.telemetry.tables", "numba", "matplotlib"} & set(
        loaded
    )
