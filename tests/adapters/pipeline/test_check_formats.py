from aepo.adapters.reports import check_formats
from aepo.application.pipeline.backtest.keeping import Verdict
from aepo.application.pipeline.check.results import CheckResult, Finding

NAME = "a|<b>[c](http://d) @e\n::stop-commands::f ##[error]100%"
FOUND = Finding(
    file="::g,h.yaml", line=3, name=NAME, kind="alert", verdict=Verdict.DOES_NOT, message=NAME
)
RESULT = CheckResult((FOUND,))


def test_a_name_cannot_become_a_workflow_command():
    command, summary = "\n".join(check_formats.github(RESULT)).splitlines()
    assert command.startswith("::error file=%3A%3Ag%2Ch.yaml,line=3,title=")
    assert command.endswith("::a|<b>[c](http://d) @e ::stop-commands::f ## [error]100%25")
    assert summary.startswith("Failed.")
    lines = "\n".join(check_formats.text(RESULT)).splitlines()
    assert not any(line.lstrip().startswith("::") or "##[" in line for line in lines)


def test_a_name_stays_text_in_markdown():
    row = "\n".join(check_formats.markdown(RESULT)).splitlines()[-1]
    assert r"a\|\<b\>\[c\](http\://d) @&#8203;e" in row
    assert row.replace(r"\|", "").count("|") == 4
