"""What there is to say about an alert. The subject is its name and place."""

from aepo.application.diagnostics import Code, Severity

OTHER_METRICS = Code(
    "alert-on-other-metrics",
    "Passed over, since they are on other metrics: {alerts:list}.",
    Severity.INFO,
)
OTHER_GROUP = Code(
    "alert-on-other-group",
    "Passed over, since they select other groups, topics or partitions: {alerts:list}.",
    Severity.INFO,
)
MIXED_METRICS = Code(
    "alert-needs-other-metrics",
    "{subject} is passed over: it also needs {metrics:list}, which a recording doesn't have.",
)
NOT_RECORDED = Code(
    "alert-needs-size",
    "{subject} is passed over for what was recorded, which doesn't have the group's size.",
)
REFUSED = Code("alert-refused", "{subject} can't be played: {reason}.", Severity.ERROR)
NONE_PLAYED = Code("no-alert-played", "No alert is about this group, so none was played.")
ASSUMED = Code(
    "alert-labels-assumed",
    "The recording can't tell whether these match, so they were taken to: {matchers:list}.",
    Severity.INFO,
)
FAILS = Code(
    "alert-fails",
    "{subject} fails in {evaluations:count evaluation}, as it would in Prometheus unless your "
    "series have more labels: {reason}.",
)
NEVER_MATCHES = Code(
    "alert-never-matches",
    "{subject} can never fire, since no series on one side of an operator has the labels of one "
    "on the other. Match them with on() or ignoring().",
)
ONE_GROUP = Code(
    "alert-sums-groups",
    "{subject} puts several groups together, and is given this one alone.",
    Severity.INFO,
)
SPREAD = Code(
    "alert-partitions-spread",
    "{subject} reads partitions, and there are only totals for {result}. They were spread over "
    "{partitions:count partition}, so a hot or stuck one can't show.",
)
FILLED_IN = Code(
    "alert-rows-filled-in",
    "{subject} needs closer samples than rows {spacing_s:duration} apart, so offsets were taken "
    "to rise evenly between them.",
)
CLIENT_LAG = Code(
    "alert-on-client-lag",
    "{subject} is given the lag behind the commit. The client's own figure is lower by what it "
    "has fetched, and is missing while the client is down.",
)
NO_PAST = Code(
    "alert-lacks-past",
    "{subject} looks {range_s:duration} back, and first pages before that much was recorded.",
)
METRIC_GUESSED = Code(
    "alert-metric-guessed",
    "{subject} is no exporter's own name, and is taken for {meaning}. If it is something else, "
    "say what in a recording rule of that name.",
)
