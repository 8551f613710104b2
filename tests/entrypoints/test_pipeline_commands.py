import html
import json
import re
import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest

from aepo.adapters import example
from aepo.adapters.storage.site_file import read_sites
from aepo.application.recordings.history import History
from aepo.application.recordings.request import ReadRequest
from aepo.domain.pipeline.site import throughput
from aepo.entrypoints.cli.pipeline.reports import provenance

ON_THE_EXAMPLE = ("backtest", "example", "--site", "example")
SIX = "version = 1\n[consumers]\nmin = 6\nmax = 6\n"


def by_name(run):
    return {row["name"]: row for row in run.json["results"]}


def command_in(report):
    return shlex.split(html.unescape(re.search("<pre>(.*)</pre>", Path(report).read_text())[1]))


def test_fitting_the_example_gives_the_shipped_site_and_keeps_an_edited_one(aepo_cli):
    Path("site.toml").write_text("# my notes\n")
    run = aepo_cli("fit", "example", "--report", "fit.html")
    assert run.code == 0, run.err
    assert "One consumer handles" in run.out
    assert "guessing no change" in run.out
    assert Path("site.toml.1.bak").read_text() == "# my notes\n"
    assert "site.toml.1.bak" in run.err
    assert Path("fit.html").read_text().count("<figure>") == 2

    def facts(path):
        site = read_sites(path)[0].best()
        rates = [throughput(site, size, site.downstream) for size in (4, 12)]
        return [*rates, site.rebalance, site.start_delay]

    assert facts(example.SITE) == pytest.approx(facts(Path("site.toml")), rel=0.1), (
        "the shipped site is out of date: run `make example-site`"
    )


def test_the_example_is_backtested_under_its_own_runbooks(aepo_cli):
    run = aepo_cli(*ON_THE_EXAMPLE, "--json")
    rows = by_name(run)
    assert list(rows) == ["recorded", "replayed", "keda", "on-call", "shed"]
    keys = {"peak_lag", "mean_lag", "max_wait_s", "mean_consumers", "shed", "rescales", "pages"}
    assert all(keys | {"intervals", "warnings"} <= row.keys() for row in rows.values())
    low, high = rows["replayed"]["intervals"]["peak_lag"]
    assert low < rows["recorded"]["peak_lag"] < high
    assert rows["on-call"]["pages"] > 0
    assert rows["shed"]["shed"] > 0
    printed = aepo_cli(*ON_THE_EXAMPLE).out
    assert printed.startswith(run.json["verdict"])
    assert "before the breach at" in printed


def test_traffic_and_the_first_size_apply_to_the_runbooks_alone(aepo_cli):
    asked = (*ON_THE_EXAMPLE, "--runbook", "example/keda.yaml", "--json")
    usual = by_name(aepo_cli(*asked))
    doubled = by_name(aepo_cli(*asked, "--traffic", 2))
    warmed = by_name(aepo_cli(*asked, "--start-consumers", 12))
    assert warmed["keda"]["peak_lag"] < usual["keda"]["peak_lag"] < doubled["keda"]["peak_lag"]
    assert usual["replayed"] == doubled["replayed"] == warmed["replayed"]


def test_a_report_keeps_names_as_text_and_its_command_makes_it_again(aepo_cli):
    name = "<b onclick=x> it's $x$.toml"
    Path(name).write_text(SIX)
    first = aepo_cli(*ON_THE_EXAMPLE, "--runbook", name, "--max-wait", "1m", "--report", "r.html")
    page = Path("r.html").read_text()
    assert "<b onclick" not in page
    assert "&lt;b onclick" in page
    assert not re.search(r'<script|src=|href="[^#]', page)
    assert page.index('class="verdict"') < page.index("<table>") < page.index("<figure>")
    assert aepo_cli(*command_in("r.html")[1:]) == first


def test_a_reports_command_has_no_secret_and_no_relative_time():
    source = "https://me:hunter2@prometheus.invalid/base?token=hunter2"
    recording = ReadRequest([source], group="a b", start="2h", headers=["X-Key: hunter2"])
    unread = dict.fromkeys(("produced", "lag", "shed", "consumers", "downstream", "wait"))
    made = provenance("fit", recording, [History(name="", times=np.array([0, 60.0]), **unread)], {})
    assert "hunter2" not in str(made)
    assert made.command == (
        "aepo fit https://prometheus.invalid/base --start 1970-01-01T00:00:00Z "
        "--end 1970-01-01T00:01:00Z --group 'a b' --header 'X-Key: ...'"
    )


def test_runbooks_with_one_stem_go_by_their_paths(aepo_cli):
    paths = [Path("old/six.toml"), Path("new/six.toml"), Path("recorded.toml")]
    for path in paths:
        path.parent.mkdir(exist_ok=True)
        path.write_text(SIX)
    rows = by_name(aepo_cli(*ON_THE_EXAMPLE, "--runbook", *paths, "--json"))
    assert list(rows) == ["recorded", "replayed", *map(str, paths)]


def test_each_series_gets_its_own_site_and_an_idle_one_is_named(aepo_cli):
    header, *rows = (example.FOLDER / "recording.csv").read_text().splitlines()[:61]
    idle = [f"{row.partition(',')[0]},0,0,0,4,0,," for row in rows]
    groups = {"a": rows, "b": rows, "idle": idle}
    lines = [f"{row},{group}" for group, its in groups.items() for row in its]
    Path("in.csv").write_text("\n".join([f"{header},group", *lines]))
    mapping = (example.FOLDER / "mapping.toml").read_text()
    Path("m.toml").write_text(f'series = ["group"]\n{mapping}')
    recording = ("in.csv", "--mapping", "m.toml", "--json")

    fitted = aepo_cli("fit", *recording, "--partitions", 12)
    assert [site["series"] for site in fitted.json["sites"]] == [{"group": "a"}, {"group": "b"}]
    assert "group=idle" in fitted.err
    tested = aepo_cli("backtest", *recording, "--site", "site.toml").json
    assert [row["series"]["group"] for row in tested["results"]] == ["a", "a", "b", "b"]
    assert "group=idle" in tested["left_out"][0]


@pytest.mark.parametrize(
    ("command", "named"),
    [
        ("backtest example --window 100", "--window: it was for the rail's backtest"),
        ("backtest example --default-action 0,1,0,0,0,2", "which is gone"),
        ("backtest example --site example --partitions 6", "with --site there is none"),
        ("backtest example --min-consumers 2", "is for --policy"),
        ("backtest in.csv --policy planner", "--policy needs --max-wait"),
        ("backtest example --site example --policy heuristic", "can be planner"),
        ("backtest example --site example --max-wait 30", "--max-wait"),
        ("backtest example --site example --traffic nan", "--traffic"),
        ("backtest example --site missing.toml", "missing.toml"),
        ("backtest example --site site.toml --report site.toml", "which is an input"),
        ("backtest example --site example --runbook six.toml --report six.toml", "is an input"),
        ("fit in.csv --out in.csv", "which is an input"),
        ("fit example --report ./site.toml", "--out and --report both name"),
        ("fit example --out nowhere/site.toml", "existing directory"),
    ],
)
def test_a_wrong_command_is_refused_by_name_and_changes_nothing(aepo_cli, command, named):
    shutil.copy(example.SITE, "site.toml")
    shutil.copy(example.FOLDER / "recording.csv", "in.csv")
    Path("six.toml").write_text(SIX)
    before = {path: path.read_bytes() for path in Path().iterdir()}
    run = aepo_cli(*command.split())
    assert (run.code, run.out) == (2, "")
    assert named in run.err
    assert {path: path.read_bytes() for path in Path().iterdir()} == before


@pytest.mark.slow
def test_an_agent_trained_for_a_site_is_backtested_and_advises(aepo_cli):
    small = "--set rounds=1 --set batch=3840 --set minibatch=960 --episodes 2"
    assert aepo_cli(*f"train --env pipeline --site example --out agent {small}".split()).code == 0
    flags = ("example", "--site", "example", "--min-consumers", "3", "--json", "--policy", "agent")
    backtest, shadow = aepo_cli("backtest", *flags, "pretrained"), aepo_cli("shadow", *flags)
    rows = json.loads(backtest.out)["results"][-2:]
    assert [(row["name"], row["shed"]) for row in rows] == [("agent", 0), ("pretrained", 0)]
    advice = [json.loads(line)["advice"] for line in shadow.out.splitlines()[1:]]
    assert all(3 <= each["consumers"] <= 12 and each["admit"] == 1 for each in advice)
    assert "are held" in backtest.err
    assert "are held" in shadow.err
