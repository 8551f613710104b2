import json
from types import SimpleNamespace

from advising import PlainModel
from fakes import FakeClock
from pipelines import known

from aepo.application.pipeline.advise.fleet_status import FleetStatus
from aepo.application.pipeline.advise.goal import Goal
from aepo.application.pipeline.advise.use_case import Advise, AdviseRequest
from aepo.application.recordings.stream.assembler import StreamSettings
from aepo.application.recordings.stream.samples import Ending, ReplayPhase, Samples
from aepo.application.recordings.time_series import Kind, SeriesKey


def batch(time):
    values = [
        (SeriesKey(measure, kind, (("group", name),)), float(time), float(value))
        for name, lag in (("calm", 0), ("late", 2000 + 20 * time))
        for measure, kind, value in (
            ("lag", Kind.LEVEL, lag),
            ("produced", Kind.OFFSET, 9000 + 30 * time),
            ("consumers", Kind.LEVEL, 2),
        )
    ]
    return Samples(values, Ending.SETTLED, ReplayPhase.NEW, 0.0)


def test_every_line_goes_to_the_sink_and_the_result_holds_each_group_the_worst_first():
    clock, lines, logged = FakeClock(), [], []
    source = SimpleNamespace(
        expectations=SimpleNamespace(live=False),
        batches=lambda: map(batch, range(0, 75, 15)),
        acknowledge=lambda: None,
    )
    advise = Advise(PlainModel, clock, SimpleNamespace(warning=logged.append))
    request = AdviseRequest(Goal(20.0), StreamSettings(), [known(series={"group": "late"})])
    sink = SimpleNamespace(write=lines.extend)
    result = advise(request, lambda _follower: (source, sink), FleetStatus(clock, 20.0))

    document = json.loads(json.dumps(result.document()))
    assert [it["series"]["group"] for it in document["groups"]] == ["late", "calm"]
    assert document["advised"] + document["abstained"] == len(lines) == 10
    assert document["incidents"] == 1
    assert [(it.code, it.subject) for it in result.diagnostics] == [
        ("series-without-site", "group=calm")
    ]
    assert logged == document["warnings"]
