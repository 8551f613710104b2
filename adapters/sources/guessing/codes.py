"""What the guesser says of its choices, and what it asks."""

from aepo.application.diagnostics import Code, Severity

_SAVE = " Save these lines as a file, and give it with {--mapping}:\n\nversion = 3\nguess = true\n"
_CONTROL = "measure-{measure}"

GUESSED = Code("columns-guessed", "In {subject}, {choices:list}.", Severity.INFO)
ASSUMED_RATE = Code(
    "rate-unit-assumed",
    "{column!r} names no unit, and is read as messages a second. If it is not, give {measure} a"
    ' unit such as "/min" in a {--mapping}.',
    console="{column!r} names no unit, and is read as messages a second.",
    control=_CONTROL,
)
ASSUMED_LAG = Code(
    "lag-assumed",
    "No column of {subject} is named like a lag, so the numbered ones, {column!r}, are read as"
    " the partitions' lags.",
    control="measure-lag",
)
NOT_READ = Code(
    "column-not-read",
    "{subject} may have {measure} in {candidates:list}, but that is too uncertain to use. To use"
    " it, give its column, and any kind or unit, in a {--mapping}.",
    Severity.INFO,
    console="{subject} may have {measure} in {candidates:list}. Choose it to use it.",
    control=_CONTROL,
)
WHICH_COLUMN = Code(
    "which-column",
    "{subject} does not show which column holds {measure}: {candidates:list} may, or may not."
    f"{_SAVE}{{lines}}",
    Severity.ERROR,
    console="{candidates:list} may hold this, or may not: choose its column",
    control=_CONTROL,
)
WHICH_KIND = Code(
    "which-kind",
    "{subject} does not show whether {candidates:list} is an offset, a counter, a rate or an"
    f" increase, or in what unit.{_SAVE}{{lines}}",
    Severity.ERROR,
    console="choose {candidates:list} if it holds this, and then its kind",
    control=_CONTROL,
)
