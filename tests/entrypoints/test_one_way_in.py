"""An export goes to the same answer by the command, from Python and in the console."""

import csv
import json
import os
import re
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest
from screens import result_of, uploaded
from starlette.testclient import TestClient

import aepo
from aepo import InvalidInputError, pipeline
from aepo.adapters import example
from aepo.adapters.reports.columns import result_columns
from aepo.entrypoints import cli
from aepo.entrypoints.cli.parsing.commands import COMMANDS, Command
from aepo.entrypoints.server.container import ServerContainer

EXPORT, KEDA = Path(__file__).with_name("data") / "per-minute.csv", example.FOLDER / "keda.yaml"
COMMAND = ["backtest", str(EXPORT), "--runbook", str(KEDA), "--max-wait", "60s"]
RUN_AND_LIST_MODULES = """
import json, sys
from aepo.entrypoints.cli.main import main
code = main(sys.argv[1:])
print(json.dumps([*sys.modules]), file=sys.stderr)
sys.exit(code)
"""


@pytest.fixture(scope="module")
def from_python():
    return pipeline.backtest(EXPORT, KEDA, max_wait=60)


@pytest.fixture(scope="module")
def by_command(tmp_path_factory):
    """Its JSON, the modules that it loaded, and its report."""
    report = tmp_path_factory.mktemp("backtest") / "report.html"
    words = [sys.executable, "-c", RUN_AND_LIST_MODULES, *COMMAND, "--json", "--report", report]
    done = subprocess.run(words, capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    return json.loads(done.stdout), json.loads(done.stderr.splitlines()[-1]), report.read_text()


def test_an_export_is_answered_with_no_mapping_and_no_site(by_command):
    document, _, report = by_command
    recorded, replayed, keda = document["results"]
    assert recorded["peak_lag"] == 7927
    low, high = replayed["intervals"]["max_wait_s"]
    # From totals, the recorded wait leaves out the slowest partition, and the model's doesn't.
    assert 30 < recorded["max_wait_s"] < high
    least, most = replayed["intervals"]["peak_lag"]
    assert least < recorded["peak_lag"] < most
    assert keda["max_wait_s"] < low
    codes = [it["code"] for it in document["diagnostics"]]
    assert codes[:2] == ["fitted-first", "partitions-assumed"]
    assert "No site was given" in report
    assert "they were taken to be 12" in report


def test_python_and_the_console_give_the_commands_figures(by_command, from_python):
    assert from_python.document() == by_command[0]
    with TestClient(ServerContainer().app()) as client:
        recording = uploaded(client, {EXPORT.name: EXPORT.read_bytes()})
        site = result_of(client, "pipeline/fit", {"recording": recording})
        asked = {"runbooks": [{"name": "keda", "text": KEDA.read_text()}], "max_wait": "60s"}
        asked |= {"recording": recording, "site": site["site"]}
        shown = result_of(client, "pipeline/compare", asked)["conclusions"]
    (group,) = from_python.groups
    assert shown["verdict"] == group.verdict
    assert [row["cells"] for row in shown["table"]] == [
        [[it.value(row), it.interval(row)] for it in result_columns(group)]
        for row in group.table.rows
    ]


def test_the_command_loads_no_environment_and_none_of_their_tools(by_command):
    foreign = re.compile(r"(torch|openai)\b|aepo\..*(environments|research|rail|switch|\.rl\b)")
    assert "aepo.application.pipeline.backtest.use_case" in by_command[1]
    assert list(filter(foreign.match, by_command[1])) == []


@pytest.mark.slow
def test_a_reader_that_has_left_loses_no_report(tmp_path):
    reader, writer = os.pipe()
    os.close(reader)
    words = ["backtest", "example", "--site", "example", "--report", tmp_path / "report.html"]
    done = subprocess.run(
        [sys.executable, "-m", "aepo", *words], stdout=writer, stderr=subprocess.PIPE, text=True
    )
    os.close(writer)
    assert "Traceback" not in done.stderr
    assert "keeps the wait under" in (tmp_path / "report.html").read_text()


def test_columns_are_read_as_their_file_is(from_python):
    header, *rows = csv.reader(EXPORT.read_text().splitlines())
    times, *cells = zip(*rows, strict=True)
    numbers = ([float(cell or "nan") for cell in column] for column in cells)
    columns = dict(zip(header, [np.array(times, "M8[s]"), *map(np.array, numbers)], strict=True))
    (history,) = aepo.pipeline.read(columns)
    for name in ("times", "produced", "lag", "consumers"):
        assert (
            getattr(history, name).tolist() == getattr(from_python.groups[0].history, name).tolist()
        )


def test_the_example_keeps_its_runbooks_once_it_is_read():
    read, named = (
        pipeline.backtest(it, site="example") for it in (pipeline.read("example"), "example")
    )
    assert read.document() == named.document()
    assert len(read.request.runbooks) == 3


def test_a_fit_serves_as_a_site(from_python):
    again = pipeline.backtest(pipeline.read(EXPORT), [KEDA], site=from_python.fit, max_wait="1m")
    assert again.document()["results"] == from_python.document()["results"]
    assert again.fit is None


@pytest.mark.parametrize(
    ("keywords", "words"),
    [
        ({"max_wait": "60"}, "max_wait: give a length of time"),
        ({"max_wait": float("nan")}, "max_wait must be from"),
        ({"traffic": 0}, "traffic must be from"),
        ({"start_consumers": -1}, "start_consumers must be from 0"),
        ({"partitions": 2.5}, "partitions must be a whole number"),
        ({"policy": "planner"}, "`policy=` needs `max_wait=`"),
        ({"site": "example", "start_delay": 0}, "with `site=` there is none"),
        ({"site": 3}, "site must be a file"),
        ({"runbook": None}, "runbook must be a file"),
    ],
)
def test_a_wrong_keyword_is_refused_by_its_name(keywords, words):
    with pytest.raises(InvalidInputError, match=words):
        pipeline.backtest(EXPORT, **keywords)


def test_the_help_lists_each_command_under_its_audience(aepo_cli, capsys):
    with pytest.raises(SystemExit):
        aepo_cli("--help")
    operators, _, others = capsys.readouterr().out.partition("If you train")
    assert re.findall(r"(?m)^    (\w+)", operators + others) == list(COMMANDS)
    assert "    backtest" in operators
    assert "    train" in others


def test_a_command_is_a_module_and_a_line(aepo_cli, monkeypatch):
    Path("double.py").write_text(
        "from dataclasses import make_dataclass\n"
        "Settings = make_dataclass('Settings', [('number', int)])\n"
        "def add_flags(command): command.add_argument('--number', type=int)\n"
        "def run(settings: Settings): return 2 * settings.number\n"
    )
    monkeypatch.setattr(cli, "__path__", [*cli.__path__, str(Path.cwd())])
    monkeypatch.setitem(COMMANDS, "double", Command("double", "Double a number"))
    assert aepo_cli("double", "--number", 21).code == 42
