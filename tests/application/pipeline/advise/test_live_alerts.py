import pytest
from alerting import LAG, incident, opened, rule

from aepo.application.pipeline.advise.live_alerts import LiveAlerts
from aepo.application.pipeline.alerts.playing import RECORDED, AlertPlayer
from aepo.application.pipeline.alerts.scrapes import recorded
from aepo.application.promql import INTERPRETED
from aepo.application.recordings.stream.snapshot import PartitionReading, Snapshot

RULES = opened(
    rule(f"{LAG} > 500", "High", **{"for": "1m", "keep_firing_for": "1m"}),
    rule("delta(kafka_consumergroup_current_offset[1m]) == 0", "Stuck"),
    rule("up == 0", "Down"),
    interval="30s",
).rules


@pytest.mark.parametrize("by_partition", [True, False])
def test_live_alerts_fire_when_a_backtest_says(by_partition):
    history = incident()
    live, fired = LiveAlerts(RULES, history.series), {"High": [], "Stuck": []}
    for row, time in enumerate(history.times):
        offsets = history.topic_partitions, history.ends[row], history.commits[row], (0, 0)
        partitions = tuple(map(PartitionReading, *offsets)) * by_partition
        for name in live.see(
            Snapshot(time, history.lag[row], history.produced[row], by_partition=partitions)
        ):
            fired[name].append(15 * row)
    results = AlertPlayer(RULES, None, INTERPRETED).play(RECORDED, recorded(history), ())
    for result in results[: 1 + by_partition]:
        times = [
            it for page in result.pages for it in range(int(page.start_s), int(page.end_s), 15)
        ]
        assert fired[result.alert.name] == times != []
    assert "Down" in live.diagnostics[-1].message
