"""What a check found: one finding for each runbook or alert, and each group that it is for."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from aepo.application.diagnostics import Diagnostic, documented
from aepo.application.pipeline.backtest.keeping import Verdict
from aepo.application.words import counted, listed

_WORDS = {
    Verdict.DOES_NOT: ("does not keep its limit", "do not keep their limits"),
    Verdict.MAY_NOT: ("may or may not keep its limit", "may or may not keep their limits"),
    Verdict.CANNOT_TELL: ("can't be judged", "can't be judged"),
    Verdict.KEEPS: ("keeps its limit", "keep their limits"),
}
WORST_FIRST = tuple(_WORDS)


@dataclass(frozen=True, kw_only=True)
class Finding:
    file: str
    line: int
    name: str
    kind: str
    """`runbook` or `alert`, or `file` for one that couldn't be read."""
    verdict: Verdict
    message: str
    series: Mapping[str, str] = field(default_factory=dict)
    limit_s: float | None = None
    figures: Mapping[str, Any] = field(default_factory=dict)
    """As a backtest names them."""
    base: Mapping[str, Any] | None = None
    """The same figures before the change, with the verdict then."""
    change: str = ""
    """What the change does, in words."""
    diagnostics: tuple[Diagnostic, ...] = ()

    def fails(self, *, strict: bool) -> bool:
        return self.verdict is Verdict.DOES_NOT or (strict and self.verdict is not Verdict.KEEPS)

    def document(self) -> dict[str, Any]:
        plain = ("file", "line", "name", "kind", "message", "limit_s", "base", "change")
        return {
            **{key: getattr(self, key) for key in plain},
            "series": dict(self.series),
            "verdict": self.verdict.value,
            **self.figures,
            **documented(self.diagnostics),
        }


@dataclass(frozen=True)
class CheckResult:
    findings: tuple[Finding, ...]
    """The worst first."""
    strict: bool = False
    diagnostics: tuple[Diagnostic, ...] = ()

    @property
    def passed(self) -> bool:
        return not any(it.fails(strict=self.strict) for it in self.findings)

    @property
    def summary(self) -> str:
        verdicts = [it.verdict for it in self.findings]
        counts = ((verdicts.count(it), words) for it, words in _WORDS.items())
        said = listed([f"{count:,} {words[count > 1]}" for count, words in counts if count])
        outcome = "Passed" if self.passed else "Failed"
        return f"{outcome}. Of {counted(len(verdicts), 'check')}, {said}."

    def document(self) -> dict[str, Any]:
        """For JSON."""
        return {
            "passed": self.passed,
            "strict": self.strict,
            "summary": self.summary,
            "findings": [it.document() for it in self.findings],
            **documented(self.diagnostics),
        }
