import json
from pathlib import Path
from textwrap import indent

import pytest
from alerting import rule, rule_file

from aepo.adapters.manifests.alert_file import AlertFile
from aepo.adapters.manifests.alert_rules import read_rule_files, rules_to_hand_on
from aepo.adapters.manifests.loader import Given
from aepo.application.pipeline.tune.alerts import Setting
from aepo.domain.errors import InvalidInputError

PLAIN = "groups:\n- name: a\n  rules:\n" + rule("lag > 1", **{"for": "1m30s"})
SECRET = "kind: Secret\nstringData: {password: s3cret}\n---\n"
OBJECT = "kind: PrometheusRule\nspec:\n" + indent(PLAIN, "  ")
ONE = {"groups": [{"name": "a", "rules": [{"alert": "Lag", "expr": "lag > 1", "for": "90s"}]}]}


def read(text, wanted=None):
    return AlertFile(Given(Path("r.yml"), wanted), text)


@pytest.mark.parametrize(
    ("text", "line", "interval"),
    [
        (PLAIN, 4, 60),
        (PLAIN.replace("\n", "\r\n"), 4, 60),
        (SECRET + OBJECT + "---\nbroken: {{ [", 9, 30),
        ("kind: List\nitems:\n-\n" + indent(OBJECT, "  "), 9, 30),
        ("serverFiles:\n  alerting_rules.yml:\n" + indent(PLAIN, "    "), 6, 60),
        ("kind: ConfigMap\ndata:\n  rules.yml: |\n" + indent(PLAIN, "    "), 7, 60),
        (json.dumps(ONE), 1, 60),
    ],
)
def test_rules_are_found_wherever_people_keep_them(text, line, interval):
    (alert,) = read(text).rules.alerts
    assert (alert.name, alert.line, alert.hold, alert.interval) == ("Lag", line, 90, interval)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (rule_file(rule("sum(lag > 1")), r"r.yml: line 6: .*column 4 of the query"),
        (rule_file(rule("lag", **{"for": "5 min"})), "line 7: .*for must be a duration"),
        (rule_file(rule("lag", For="5m")), "line 7: .*must be spelled"),
        (rule_file(rule("lag", record="b")), "line 5: .*not both"),
        (rule_file(rule("")), "line 5: .*expr is missing"),
        (rule_file(rule("lag"), interval="1ms"), "line 3: .*at least 1s"),
        (rule_file(rule("lag > {{ .Values.most }}")), "helm template"),
        ("groups: 3", "must be a list"),
        ("a: {groups: [1, rules]}\nalert: b", "holds no Prometheus rules"),
        (SECRET, "holds no Prometheus rules"),
    ],
)
def test_a_broken_file_is_refused_with_its_line(text, message):
    with pytest.raises(InvalidInputError, match=message):
        read(text)


def test_a_folders_rules_are_loaded_together(tmp_path):
    (tmp_path / "a.yml").write_text(rule_file(rule("all:lag > 1"), rule("all:lag > 9", "Worse")))
    (tmp_path / "b.yaml").write_text(rule_file(rule("sum(lag)", "all:lag")))
    (tmp_path / "c.yaml").write_text("{{ not yaml")
    rules = read_rule_files([tmp_path, tmp_path / "a.yml"]).rules
    assert (len(rules.alerts), len(rules.recording_rules)) == (2, 1)
    assert [it.name for it in read_rule_files([tmp_path / "a.yml#Worse"]).rules.alerts] == ["Worse"]
    with pytest.raises(InvalidInputError, match="no alert is named 'Best'"):
        read_rule_files([tmp_path / "a.yml#Best"])


@pytest.mark.parametrize(
    "expr",
    [
        'lag{a="100"} > @ and rate(x[100s]) > 0',
        '"(x > 100) * lag{a=\\"100\\"} >= @"',
        "|- # 100\n      sum(lag) # over 100\n        > @",
        ">\n      lag\n      > @\n",
    ],
)
def test_only_the_thresholds_and_fors_digits_change(expr):
    def text(threshold, hold):
        return SECRET + rule_file(rule(expr.replace("@", threshold), **{"for": f"'{hold}m'"}))

    assert read(text("100", 10)).rewritten({1: Setting(2500, 120)}) == text("2500", 2)


def test_what_is_handed_on_has_the_same_rules_and_no_secret():
    text = SECRET + rule_file(rule("lag > 1", annotations="{link: 'https://a/?key=s3cret'}"))
    assert "s3cret" not in (safe := rules_to_hand_on(text))
    assert read(safe).rules.alerts[0].expr == read(text).rules.alerts[0].expr
