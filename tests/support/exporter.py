"""Two consumer groups as kafka_exporter shows them, scraped every 15 s."""

START = 1_790_000_100
ROWS = 9


def exporter_samples():
    """`switch` falls 5, 10 and 15 behind on the partitions of `payments` at each scrape."""
    for row in range(ROWS):
        time = START + 15 * row
        for group, topic, partitions, members in (
            ("switch", "payments", 3, 2),
            ("audit", "log", 1, 1),
        ):
            yield "kafka_consumergroup_members", {"consumergroup": group}, members, time
            for partition in range(partitions):
                place = {"partition": str(partition), "topic": topic}
                end, lag = 1000 + 100 * (partition + 1) * row, 5 * (partition + 1) * row
                own = {"consumergroup": group, **place}
                yield "kafka_topic_partition_current_offset", place, end, time
                yield "kafka_consumergroup_current_offset", own, end - lag, time
                yield "kafka_consumergroup_lag", own, lag, time


def series_name(metric, labels):
    return metric + "{" + ",".join(f'{key}="{value}"' for key, value in labels.items()) + "}"


def assert_is_switch(history):
    assert history.series == {"consumergroup": "switch"}
    assert history.times.tolist() == [START + 15 * row for row in range(ROWS)]
    assert history.lag.tolist() == [30 * row for row in range(ROWS)]
    assert history.produced.tolist() == [600 * row for row in range(ROWS)]
    assert (set(history.consumers), history.partitions) == ({2}, 3)
    assert (history.shares * 6).round(9).tolist() == [1, 2, 3]
    assert history.diagnostics == ()
