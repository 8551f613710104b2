"""How much the console plays at once."""

from aepo.adapters.console.jobs import ControlError
from aepo.application.recordings.history import History

# A run can't be interrupted, and takes about a second for each 600 of these.
MAX_PARTITION_DAYS = 2000


def refuse_too_long(histories: list[History], partitions: int) -> None:
    days = max(it.times[-1] - it.times[0] for it in histories) / 86_400
    if days * partitions > MAX_PARTITION_DAYS:
        raise ControlError(
            "files",
            f"with {partitions:,} partitions the console plays up to"
            f" {MAX_PARTITION_DAYS / partitions:.2g} days: export less, or use the command line",
        )


def refuse_too_large_a_fleet(histories: list[History]) -> None:
    days = sum((it.times[-1] - it.times[0]) * (it.partitions or 1) for it in histories) / 86_400
    if days > MAX_PARTITION_DAYS:
        raise ControlError(
            "files",
            f"the console scans up to {MAX_PARTITION_DAYS:,} days times partitions, and these"
            f" groups have {days:,.0f}: export less, or use aepo scan",
        )
