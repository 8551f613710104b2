"""A check's findings as lines of text, as Markdown, and as GitHub's workflow commands.

A name or a message comes from a pull request, so it must never become markup or a command.
"""

import re
from collections.abc import Iterator

from aepo.application.pipeline.backtest.keeping import Verdict
from aepo.application.pipeline.check.results import CheckResult, Finding

_VERDICTS = {
    Verdict.KEEPS: "keeps",
    Verdict.MAY_NOT: "may or may not",
    Verdict.DOES_NOT: "does not keep",
    Verdict.CANNOT_TELL: "can't tell",
}


def _one_line(text: str) -> str:
    """GitHub's runner also obeys `##[`, wherever in a line it stands."""
    plain = "".join(it if it.isprintable() else " " for it in text)
    return plain.replace("##[", "## [")


def _level(finding: Finding, result: CheckResult) -> str:
    if finding.fails(strict=result.strict):
        return "error"
    return "notice" if finding.verdict is Verdict.KEEPS else "warning"


def _said(finding: Finding) -> str:
    return f"{finding.message} {finding.change}".strip()


def _file(finding: Finding) -> str:
    return f"./{finding.file}" if finding.file.lstrip().startswith("::") else finding.file


def text(result: CheckResult) -> Iterator[str]:
    """As a compiler prints them, so that editors link to the line."""
    for it in result.findings:
        yield _one_line(f"{_file(it)}:{it.line}: {_level(it, result)}: {_said(it)}")
        yield from (_one_line(f"  - {each}") for each in it.diagnostics)
    yield from (_one_line(f"note: {each}") for each in result.diagnostics)
    yield result.summary


def _plain(text: str) -> str:
    """A zero-width space keeps `@name` from calling anyone, and `#12` from linking."""
    escaped = re.sub(r"[\\`*_\[\]<>|~&$!]|:(?=\S)|(?<=www)\.", r"\\\g<0>", _one_line(text))
    return re.sub("[@#]", r"\g<0>&#8203;", escaped)


def markdown(result: CheckResult) -> Iterator[str]:
    yield from (f"**{result.summary}**", "", "| File | Verdict | Result |", "|---|---|---|")
    for it in result.findings:
        verdict = _VERDICTS[it.verdict]
        verdict = f"**{verdict}**" if it.fails(strict=result.strict) else verdict
        yield f"| {_plain(it.file)}:{it.line} | {verdict} | {_plain(_said(it))} |"
    notes = [f"{it.name}: {each}" for it in result.findings for each in it.diagnostics]
    if notes := list(dict.fromkeys([*notes, *map(str, result.diagnostics)])):
        yield from ("", "<details><summary>Read with care</summary>", "")
        yield from (f"- {_plain(note)}" for note in notes)
        yield from ("", "</details>")


def _data(text: str) -> str:
    return _one_line(text).replace("%", "%25")


def _property(text: str) -> str:
    return _data(text).replace(":", "%3A").replace(",", "%2C")


def github(result: CheckResult) -> Iterator[str]:
    for it in result.findings:
        title = _property(f"{it.name}: {_VERDICTS[it.verdict]}")
        lines = "%0A".join(map(_data, [_said(it), *map(str, it.diagnostics)]))
        place = f"file={_property(it.file)},line={it.line}"
        yield f"::{_level(it, result)} {place},title={title}::{lines}"
    yield from (_one_line(f"note: {each}") for each in result.diagnostics)
    yield result.summary


FORMATS = {"text": text, "markdown": markdown, "github": github}
