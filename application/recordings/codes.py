"""What reading a recording or a stream may have to say. The subject is a series, or the source."""

from aepo.application.diagnostics import Code, Severity

TOO_FEW_MEASURES = Code(
    "too-few-measures",
    "{subject} has {found}, and any two of lag, produced and consumed are needed: give the file"
    " that holds another, or a {--mapping}",
    Severity.ERROR,
    console="{subject} has {found}, and any two of lag, produced and consumed are needed: add the"
    " export that holds another, or choose its column",
    control="files",
)
NO_WHOLE_ROWS = Code(
    "no-whole-rows", "{subject} has no two times with all that is needed.{why}", Severity.ERROR
)
SERIES_LEFT_OUT = Code(
    "series-left-out", "{count:,} of the {total:,} series can't be used: {reason}"
)
ALL_TOPICS = Code(
    "all-topics-added", "The rows don't say which topics the group reads, so all are added up."
)
SILENT_PARTS = Code(
    "silent-parts",
    "{subject} has a value in hardly any row. The totals leave out {count:count such part}.",
)
LONE_PARTITIONS = Code(
    "lone-partitions",
    "{subject} has only one of a lag, a commit and an end offset, and two are needed. The lag and"
    " the wait leave out {count:count such partition}.",
)
ABSENT_PARTITIONS = Code(
    "absent-partitions",
    "{absent:,} of the {partitions:,} partitions, such as {first}, are in no row, so the totals"
    " lack them.",
)
FIRST_LAG_ASSUMED = Code(
    "first-lag-assumed",
    "The recording has no lag and no offsets, so the first lag is taken as zero.",
)
GAPS = Code(
    "gaps",
    "The recording has {gaps:count gap}. The longest lasts {longest_s:,.0f} s, from {at}.",
)
SHED_MISSING = Code("shed-missing", "Some rows lack shed, and none is counted for them.")
FELL = Code(
    "count-fell",
    "{subject} {fall} at {at}. What passed at such a moment is taken from the rows around it.",
    Severity.INFO,
)
REPORTERS_DISAGREE = Code(
    "reporters-disagree",
    "{reporters} sources report {subject} differently, and the one that changed last is used. If"
    " they are parts of it, name their label in add_up.",
    control="mapping",
)
VALUES_MISSING = Code(
    "values-missing",
    "{subject} is missing from {missing:,} of {rows:,} rows, first at {at}. Rows whose total isn't"
    " known are left out.",
)
HOLES = Code(
    "holes-bridged",
    "{subject} skips some rows after {at}. Short holes are drawn straight across.",
    Severity.INFO,
)
BAD_SCRAPE = Code(
    "bad-scrape",
    "At {at}, {subject} has a value that the next row undoes. Such a scrape is left out.",
    Severity.INFO,
)
REPEATED = Code(
    "readings-repeated",
    "The exporter repeats its readings between two looks at Kafka, so {rows:count row} are no new"
    " reading.",
    Severity.INFO,
)
PARTITIONS_CAME = Code(
    "partitions-came",
    "The recording has nothing of {subject} before {at}. Such partitions count from their first"
    " row.",
    Severity.INFO,
)
PARTITIONS_WENT = Code(
    "partitions-went",
    "The recording has nothing of {subject} after {at}, while others go on. Whatever waited in"
    " such partitions from then on is unknown, and is not counted.",
)
OFFSETS_END = Code(
    "offsets-end",
    "The group's offsets end at {at}, though its members are reported for {silent_s:duration} more."
    " What waited in that time is unknown.",
)
ABANDONED_TOPIC = Code(
    "abandoned-topic",
    "The group has made no commit on {subject}, whose lag of {lag:,.0f} was there from the first."
    " That topic is taken as abandoned, and the rest is judged alone.",
)
INACTIVE = Code(
    "inactive-group", "{subject} is inactive: it has shown no member, and has made no commit."
)
WAIT_ESTIMATED = Code(
    "wait-estimated",
    "Without each partition's offsets, the recorded wait is an estimate from totals. A message in"
    " a slow partition may have waited far longer.",
    Severity.INFO,
)
EXPIRED = Code(
    "messages-expired",
    "From {at}, the commits passed about {messages:,} messages more than the group could handle,"
    " as when retention deletes them. They count as lost, and not as its speed.",
)
NO_SIZE = Code(
    "members-uncounted",
    "The group shows 0 members while it commits, as one on KIP-848 or with assigned partitions"
    " does, so its size is unknown. Record its pods, as replicas or from kube-state-metrics.",
)
PODS_FOR_MEMBERS = Code(
    "pods-for-members",
    "The group shows 0 members while it runs, as one on KIP-848 does, so its pods are counted.",
    Severity.INFO,
)
HANDLED_UNUSED = Code(
    "handled-not-messages",
    "The members' own count is far below the committed offsets, as when a listener counts batches,"
    " so it is not used.",
    Severity.INFO,
)
NO_WORKLOAD = Code(
    "no-workload",
    "No pods are named like {subject}, only like {workloads:list}. If one of them runs it, pair"
    " them under [workloads] in a {--mapping}.",
    Severity.INFO,
    control="mapping",
)
WHICH_WORKLOAD = Code(
    "which-workload",
    "{workloads:list} are all named like {subject}, so none is used. Pair it with one under"
    " [workloads] in a {--mapping}.",
    control="mapping",
)
TOLD_APART = Code(
    "told-apart",
    "The series of {subject} disagree from one {label} to another, so each is a pipeline of its"
    " own.",
    Severity.INFO,
)
UNREADABLE = Code("group-unreadable", "{subject} can't be read: {error}", Severity.ERROR)

# A stream's, which are about one reading.
FALL_DOUBTED = Code(
    "fall-doubted",
    "{subject} has gone back, which is believed if the next reading bears it out.",
    Severity.INFO,
)
OFFSETS_SILENT = Code(
    "offsets-silent",
    "The group's lag and offsets have been missing for {silent_s:duration}, while its other series"
    " go on.",
)
PART_GONE = Code("part-gone", "The totals now leave out {subject}.")
PARTS_UNHEARD = Code(
    "parts-unheard", "{subject} has had no value. The totals leave out {count:count such part}."
)
TOO_FEW_SO_FAR = Code(
    "too-few-measures-so-far",
    "There is {found} of lag, produced and consumed, and any two are needed.",
    Severity.ERROR,
)
JUST_FELL = Code(
    "count-just-fell",
    "{subject} {fall}. What passed at that moment is taken from the rows before it.",
    Severity.INFO,
)
MEASURE_MISSING = Code("measure-missing", "This reading has no value of {subject}.")
PART_CARRIED_ON = Code(
    "part-carried-on",
    "{subject} is missing for {silent_s:duration}, and is carried on from before.",
)
PART_STALE = Code(
    "part-stale", "{subject} is missing for {silent_s:duration}, so the total isn't known."
)
PART_LEFT_OUT = Code(
    "part-left-out", "{subject} is missing for {silent_s:duration}, and is left out of the totals."
)
PART_MISSING = Code("part-missing", "{subject} is missing, so the total isn't known.")
