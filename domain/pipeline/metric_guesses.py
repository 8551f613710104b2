"""Many sites export a lag under a name of their own, such as `orders_kafka_consumer_lag`."""

import re

_OF_KAFKA = {"kafka", "consumer", "consumergroup", "offset", "partition", "topic", "records", "msk"}
_OF_OTHERS = {"ms", "millis", "milliseconds", "replica", "replication", "fetcher", "pulsar", "nats"}
_OF_OTHERS |= {"redis", "rocketmq", "kinesis", "bucket", "ratio", "rate", "per", "percent"}
_OF_OTHERS |= {"follower", "replicamanager", "mysql", "pg", "slave", "eventloop", "bytes", "count"}
MEANINGS = {
    "kafka_consumergroup_lag": "each partition's lag",
    "kafka_consumergroup_lag_sum": "each topic's lag",
    "kafka_consumergroup_group_max_lag": "the largest partition's lag",
    "kafka_consumergroup_group_max_lag_seconds": "the longest wait, in seconds",
}


def guessed(name: str) -> str | None:
    """The known metric that a site's own name for a lag most likely means."""
    words = set(re.findall("[a-z]+", re.sub("(?<=[a-z])(?=[A-Z])", " ", name).lower()))
    if (
        not words & {"lag", "lags"}
        or words & _OF_OTHERS
        or not (words & _OF_KAFKA or len(words) < 3)
    ):
        return None
    each, by_topic, largest, wait = MEANINGS
    if words & {"seconds", "time", "sec"}:
        return wait
    return largest if "max" in words else by_topic if words & {"sum", "total"} else each
