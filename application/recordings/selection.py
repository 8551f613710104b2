"""Which of a source's groups to read."""

import re
from collections.abc import Collection, Iterable, Mapping
from dataclasses import dataclass
from functools import lru_cache


def group_in(series: Mapping[str, str]) -> str | None:
    """The consumer group's name, whatever its exporter calls that label."""
    return next((value for label, value in series.items() if "group" in label), None)


def regex_of(patterns: Iterable[str]) -> str:
    """Only `*` is special. Python and Prometheus read the result alike."""
    escaped = (re.sub(r"[\\.+?()|\[\]{}^$]", r"\\\g<0>", it) for it in patterns)
    return "|".join(re.sub(r"\*+", ".*", it) for it in escaped)


@lru_cache(maxsize=64)
def _compiled(patterns: tuple[str, ...]) -> re.Pattern[str]:
    return re.compile(regex_of(patterns), re.DOTALL)


@dataclass(frozen=True)
class GroupSelection:
    """Names, or patterns in which `*` is any text. With none to include, all are."""

    include: tuple[str, ...] = ()
    exclude: tuple[str, ...] = ()

    @classmethod
    def of(
        cls, include: str | Iterable[str] | None, exclude: str | Iterable[str] | None = None
    ) -> "GroupSelection":
        return cls(
            *((it,) if isinstance(it, str) else tuple(it or ()) for it in (include, exclude))
        )

    def __str__(self) -> str:
        wanted, unwanted = (" or ".join(map(repr, it[:5])) for it in (self.include, self.exclude))
        return " ".join(filter(None, (wanted, unwanted and f"other than {unwanted}")))

    def takes(self, names: Collection[str]) -> bool:
        """`names` are the values of a pipeline's labels, any of which may fit."""
        if self.exclude and any(map(_compiled(self.exclude).fullmatch, names)):
            return False
        return not self.include or any(map(_compiled(self.include).fullmatch, names))
