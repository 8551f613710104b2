"""Why a source can't be read as it was asked for."""

from aepo.application.diagnostics import Code

MEASURE_MISSING = Code(
    "mapped-measure-missing",
    "{subject} has nothing for {field}, which the mapping gives for {measure}",
    console="{subject} has nothing for {field}, which is chosen for {measure}",
    control="measure-{measure}",
)
MEASURES_UNNAMED = Code(
    "measures-unnamed",
    "{subject} needs two of lag, produced and consumed: name them in a {--mapping}",
)
NO_SUCH_SOURCE = Code(
    "no-such-source",
    "{subject} is no file. An address starts with kafka://, http:// or https://,"
    " and Kafka's credentials go in {--kafka-config}",
)
WRONG_KAFKA_ADDRESS = Code(
    "wrong-kafka-address",
    "a Kafka address is kafka://HOST:PORT/TOPIC, then perhaps ?group=NAME;"
    " credentials go in {--kafka-config}",
)
WRONG_BROKERS = Code(
    "wrong-brokers",
    "give the brokers as kafka://HOST:PORT, with no topic; credentials go in {--kafka-config}",
)
NO_TOPIC = Code(
    "no-topic",
    "this needs a topic, as in kafka://HOST:PORT/TOPIC. The brokers keep no past offsets: record"
    " them first with `aepo record`, or follow them with `aepo shadow` and {--site}",
)
NOT_KAFKA = Code("not-kafka", "{--kafka-config} is for a kafka:// address")
NOT_PROMETHEUS = Code(
    "not-prometheus", "{--start}, {--end}, {--step} and {--header} are for a Prometheus URL"
)
NO_START = Code("no-start", "a range of Prometheus needs {--start}, such as 2h for two hours ago")
_A_TIME = ": give a time such as 2026-03-01T10:00Z, or 2h for ago"
WRONG_START = Code("wrong-start", "{--start}" + _A_TIME)
WRONG_END = Code("wrong-end", "{--end}" + _A_TIME)
WRONG_STEP = Code("wrong-step", "{--step}: {problem}")
ENDS_FIRST = Code("end-before-start", "{--start} must come before {--end}")
TOO_MANY_POINTS = Code("too-many-points", "that is over {most:,} points: give a longer {--step}")
