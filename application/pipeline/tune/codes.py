"""What tuning warns of, and what it refuses."""

from aepo.application.diagnostics import Code, Severity

_GROUPS = "a runbook sizes one group, and the recordings hold {groups:,} ({first}): "
SEVERAL_GROUPS = Code(
    "several-groups",
    _GROUPS + "choose one with {--group}",
    console=_GROUPS + "export one of them",
    control="group",
)
_ONLY_RAISES = (
    " can only raise a maximum that the runbook states; write {consumers} in the file instead"
)
MAXIMUM_NOT_RAISED = Code(
    "maximum-not-raised",
    "{--max-consumers}" + _ONLY_RAISES,
    console="this" + _ONLY_RAISES,
    control="max_consumers",
)
STARTS_IN_BREACH = Code(
    "starts-in-breach",
    "{subject} starts with a wait of {wait_s:figure} s, which nothing can undo. "
    "Give a recording that starts before the backlog.",
)
NUMBERS_UNSTATED = Code(
    "numbers-unstated",
    "Only numbers that the file states, and no alias shares, are tuned. "
    "Write out {numbers:list} to have more tuned.",
    Severity.INFO,
)
SHORT_RECORDING = Code(
    "cost-of-short-recording",
    "The cost is that of {minutes:figure} minutes of traffic. "
    "Add a recording of an ordinary day, so that quiet hours count too.",
)
