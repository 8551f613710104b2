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
    "{reporters} sources report {subject} differently, and the highest is used. If they are parts"
    " of it, name their label in add_up.",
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

# A stream's, which are about one reading.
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
PART_MISSING = Code("part-missing", "{subject} is missing, so the total isn't known.")
