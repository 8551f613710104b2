"""Why a group's recordings can't be fitted."""

from aepo.application.diagnostics import Code

_UNKNOWN = "the recordings don't show how many partitions there are; say how many"
PARTITIONS_UNKNOWN = Code(
    "partitions-unknown", _UNKNOWN + " with {--partitions}", console=_UNKNOWN, control="partitions"
)
_SEVERAL = "the recordings show {counts:list} partitions; say how many"
PARTITIONS_DISAGREE = Code(
    "partitions-disagree", _SEVERAL + " with {--partitions}", console=_SEVERAL, control="partitions"
)
PARTITIONS_OUT_OF_RANGE = Code(
    "partitions-out-of-range",
    "partitions must be from 1 to {most:,}, not {partitions}",
    control="partitions",
)
_NO_SIZES = "{recordings} doesn't show the number of consumers; "
CONSUMERS_UNKNOWN = Code(
    "consumers-unknown",
    _NO_SIZES + "map `consumers` to a column, or to a constant if it never changed",
    console=_NO_SIZES + "choose its column, or give a number if it never changed",
    control="measure-consumers",
)
TOO_SHORT = Code(
    "too-short-to-fit", "{recordings} is too short to fit: it needs {rows} rows in a row"
)
NO_TRAFFIC = Code(
    "no-traffic", "no message passed through {recordings}, so there is nothing to fit"
)
