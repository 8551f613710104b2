from dataclasses import replace

import pytest
from alerting import LAG, incident, opened, rule
from pipelines import PLAIN, known, recording, steps

from aepo.application.pipeline.backtest.use_case import Backtest
from aepo.application.pipeline.check.use_case import Check, CheckRequest, Files
from aepo.application.pipeline.fit.use_case import Fit
from aepo.application.pipeline.limits import WaitLimits
from aepo.application.pipeline.runbooks import NamedRunbook, Origin, Refusal
from aepo.domain.errors import InvalidInputError
from aepo.domain.pipeline.scaling.runbook import Runbook

RISK = recording(steps((40, 60)), 4, series={"consumergroup": "risk"})


def fixed(pods, group="risk", name="mine"):
    origin = Origin(f"{group}.yaml", 7, "Deployment", groups=(group,), given="k8s")
    return NamedRunbook(name, Runbook(pods, pods), origin=origin)


def checked(files, history=RISK, limit=15, **options):
    options = {"sites": [known()]} | options
    request = CheckRequest([history], files, WaitLimits(limit), **options)
    return Check(Backtest(PLAIN, Fit(PLAIN)))(request)


def verdicts(result):
    return [(it.name, it.verdict.value) for it in result.findings]


def test_a_change_that_passes_the_limit_fails_at_its_line_and_says_what_it_did():
    result = checked(Files([fixed(1)]), base=Files([fixed(2, "other"), fixed(4)]))
    (finding,) = result.document()["findings"]
    assert (result.passed, finding["file"], finding["line"]) == (False, "risk.yaml", 7)
    assert (finding["verdict"], finding["base"]["verdict"]) == ("does-not-keep", "keeps")
    assert "consumers from 4.0 to 1.0 (-75%)" in finding["change"]


def test_what_cannot_be_judged_is_listed_and_fails_only_a_strict_check():
    files = Files([fixed(4), fixed(1, "ledger", "theirs")], refusals=[Refusal("x.yaml", 3, "odd")])
    result = checked(files, base=files)
    assert verdicts(result) == [
        ("theirs", "cannot-tell"),
        ("x.yaml", "cannot-tell"),
        ("mine", "keeps"),
    ]
    assert result.summary == "Passed. Of 3 checks, 2 can't be judged and 1 keeps its limit."
    assert "no difference" in result.findings[-1].change
    assert not replace(result, strict=True).passed


def test_a_group_with_no_site_or_no_size_has_no_verdict():
    other = known(series={"consumergroup": "ledger"})
    assert verdicts(checked(Files([fixed(4)]), sites=[other, other])) == [("mine", "cannot-tell")]
    (finding,) = checked(Files([fixed(4)]), replace(RISK, consumers=RISK.wait)).findings
    assert "doesn't show the group's size" in finding.message


def test_without_a_site_it_fits_one():
    assert [it.code for it in checked(Files([fixed(4)]), sites=None).diagnostics] == [
        "fitted-first"
    ]


@pytest.mark.parametrize(
    ("files", "message"),
    [
        (Files(), "nothing was checked"),
        (Files([fixed(4, "ledger")]), "is for ledger"),
        (Files(refusals=[Refusal("x.yaml", 3, "odd")]), "x.yaml: odd"),
    ],
)
def test_checking_nothing_is_no_pass(files, message):
    with pytest.raises(InvalidInputError, match=message):
        checked(files)


def test_alerts_on_lag_fail_only_for_a_breach_that_none_pages_for():
    deaf, keen = rule(f"{LAG} > 9000", "Deaf"), rule(f"{LAG} > 500", "Keen", **{"for": "2m"})
    others = rule("kafka_consumergroup_members == 0", "Gone"), rule(f"{LAG} > up", "Mixed")

    def alerts(*rules):
        return Files(alerts=opened(*rules, interval="1m").rules)

    before = alerts(rule(f"{LAG} > 500", "Deaf"))
    alone = checked(alerts(deaf, *others), incident(), 60, base=before)
    assert verdicts(alone) == [("Deaf", "does-not-keep"), ("Mixed", "cannot-tell")]
    assert alone.findings[0].change.startswith("Without the change, it sends 2 pages (1 false)")
    assert "Gone" in alone.diagnostics[0].message
    assert checked(alerts(deaf, keen), incident(), 60, strict=True).passed
    assert checked(alerts(deaf), incident(), 900, strict=True).passed
