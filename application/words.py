"""Numbers and lists as a sentence holds them."""

from collections.abc import Sequence
from datetime import timedelta


def figure(value: float) -> str:
    """Three digits at most, and fewer where they would be noise: 0.42, 3.5, 18, 82,400."""
    return f"{float(f'{value:.3g}'):,.0f}" if value >= 10 else f"{value:.2g}"


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'s' * (count != 1)}"


def listed(items: Sequence[object]) -> str:
    words = [str(item) for item in items]
    return f"{', '.join(words[:-1])} and {words[-1]}" if len(words) > 1 else "".join(words)


def between(least: int, most: int) -> str:
    return f"{least} to {most}" if least < most else f"only {most}"


def duration(seconds: float) -> str:
    if seconds < 120:
        return f"{seconds:.3g} s"
    if seconds < 7200:  # Two decimals would read as seconds.
        return f"{round(seconds / 60, 1):.3g} min"
    return str(timedelta(seconds=round(seconds)))
