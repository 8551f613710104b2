"""The console's path from a pipeline's exports to a decision."""

import re
from io import BytesIO
from urllib.parse import urlsplit
from zipfile import ZipFile

import pytest
from backtesting import arguments_of, choose, control, current, fits_its_width, saved, step
from exports import AWKWARD, PEAK, ZONE, incident, saved_by_a_spreadsheet

from aepo.adapters import example
from aepo.adapters.sources.histories import EXAMPLE

KEDA = example.RUNBOOKS[0].read_text()
ON_THE_SHIPPED_SITE = {
    "a.csv": EXAMPLE.read_bytes(),
    "site.toml": example.SITE.read_bytes(),
    "keda.yaml": KEDA.encode(),
}


def verdict_of(tab, words="the recorded traffic"):
    return current(tab, words).splitlines()[0]


def without_charts(content):
    return re.sub(rb"<svg.*?</svg>", b"", content, flags=re.DOTALL)


def repeat_on_the_command_line(tab, aepo_cli, folder, verdict):
    """Every file that the commands write must be the one that was downloaded."""
    step(tab, "Take away")
    with ZipFile(BytesIO(saved(tab, "Download backtest.zip"))) as archive:
        archive.extractall(folder)
    assert saved(tab, "Download site.toml") == (folder / "site.toml").read_bytes()
    commands = (folder / "commands.txt").read_text().strip()
    assert commands == tab.page.locator(".command pre").inner_text()
    written = [folder / "site.toml", folder / "report.html", *folder.glob("*-tuned.yaml")]
    downloaded = [without_charts(path.read_bytes()) for path in written]
    for path in written:
        path.unlink()
    runs = [aepo_cli(*arguments_of(command)) for command in commands.split("\n\n")]
    assert [run.code for run in runs] == [0] * len(written)
    assert verdict in runs[1].out
    assert [without_charts(path.read_bytes()) for path in written] == downloaded


@pytest.mark.slow
@pytest.mark.parametrize("touch", [True])
def test_the_example_goes_from_files_to_a_tuned_runbook_by_touch(visit, aepo_cli, tmp_path):
    tab = visit("#backtest")
    tab.press("Use the example")
    current(tab, "Lag peaks at 6,158")
    for button, words in (
        ("Next: fit a model", "The model fits"),
        ("Next: try runbooks", "shed keeps the wait under 40 s"),
    ):
        assert fits_its_width(tab)
        tab.press(button)
        current(tab, words)
    assert "on-call sends 2 pages" in current(tab, "Longest wait")
    tab.press(control(tab, "slider"))
    verdict = verdict_of(tab, "times the recorded traffic")
    assert fits_its_width(tab)
    tab.press("Next: tune the numbers")
    tab.press("Tune")
    current(tab, "Tuned, keda keeps the wait under 40 s")
    tab.page.reload()
    current(tab, "Tuned, keda")
    assert fits_its_width(tab)
    repeat_on_the_command_line(tab, aepo_cli, tmp_path, verdict)
    assert fits_its_width(tab)
    step(tab, "Tune")
    control(tab, "max_wait").fill("45s")
    tab.sees("Out of date", "[aria-label=Tune]")
    step(tab, "Take away")
    assert "aepo tune" not in current(tab, "The tuning is left out")


@pytest.mark.slow
def test_a_spreadsheets_partitions_give_the_command_lines_figures(visit, aepo_cli, tmp_path):
    tab, name = visit("#backtest"), "-Freitag's Störung.csv"
    (tmp_path / name).write_bytes(export := saved_by_a_spreadsheet())
    choose(tab, {name: export})
    tab.sees("choose which comes first", '[data-control="day_first"]')
    control(tab, "day_first").select_option("true")
    control(tab, "timezone").fill(ZONE)
    assert "Lag peaks at 6,158" in current(tab, "from 2026-10-09 20:00:00 CEST")
    tab.press("Next: fit a model")
    assert "Give yours under Start delay" in current(tab, "What it couldn't learn")
    tab.press("Next: try runbooks")
    current(tab, "Add a runbook")
    tab.press("+ Paste your own")
    tab.page.keyboard.insert_text(KEDA.replace("type: kafka", "type: cron"))
    tab.sees("mine.yaml", '[data-control="runbook-0"] .problem')
    control(tab, "runbook-0").fill(KEDA)
    tab.press("+ A rules template")
    control(tab, "max_wait").fill("45")
    control(tab, "traffic").fill("1,2")
    verdict = verdict_of(tab, re.compile(r"With 1\.2 times.*45 s"))
    tab.page.reload()
    assert verdict_of(tab) == verdict
    repeat_on_the_command_line(tab, aepo_cli, tmp_path, verdict)


@pytest.mark.slow
def test_a_first_look_says_so_and_no_old_verdict_stands_beside_it(visit):
    tab = visit("#backtest")
    choose(tab, ON_THE_SHIPPED_SITE)
    step(tab, "Runbooks")
    before, held = verdict_of(tab), []

    def hold_the_intervals(route):
        route.continue_() if route.request.post_data_json.get("first_look") else held.append(route)

    tab.page.route("**/pipeline/compare", hold_the_intervals)
    control(tab, "runbook-0").fill(KEDA.replace("maxReplicaCount: 12", "maxReplicaCount: 5"))
    current(tab, "First look, from one run and with no intervals")
    assert tab.page.locator("[data-state=current] :is(.verdict, table):visible").count() == 0
    tab.press("Cancel")
    tab.page.unroute("**/pipeline/compare")
    tab.press("Start again")
    assert verdict_of(tab) != before
    assert "First look" not in current(tab, "Over time")


@pytest.mark.slow
def test_a_refusal_in_a_later_step_leads_to_its_control_by_keyboard(visit):
    tab = visit("#backtest")
    offsets = incident(["Time", "end offset"], lambda row, _: [1_000_000 * row])
    choose(tab, {"lag.csv": AWKWARD["parts"]})
    assert f"{PEAK:,}" in current(tab, "add the export that holds another")
    choose(tab, {"in.csv": offsets})
    current(tab, "A fit needs the number of consumers")

    def press_by_keyboard(name):
        for _ in range(60):
            tab.page.keyboard.press("Tab")
            if tab.page.evaluate("document.activeElement.textContent") == name:
                return tab.page.keyboard.press("Enter")
        pytest.fail(f"Tab never reaches {name}")

    press_by_keyboard("Next: fit a model")
    tab.sees("No result: lag.csv + in.csv doesn't show the number of consumers")
    press_by_keyboard("Show me")
    tab.page.locator('[data-control="measure-consumers"] select:focus').wait_for()
    tab.page.keyboard.press("End")
    tab.sees("Give a whole number", '[data-control="constant-consumers"]')
    tab.page.keyboard.press("Tab")
    tab.page.keyboard.type("6")
    current(tab, "This is what was read")


@pytest.mark.slow
def test_a_doubt_is_put_at_its_control_and_a_name_stays_text(visit):
    tab, name = visit("#backtest"), "<img src=x onerror=alert(1)>.csv"
    choose(tab, {name: AWKWARD["1252"]})
    tab.sees("choose which comes first", '[data-control="day_first"]')
    assert control(tab, "encoding").input_value() == "windows-1252"
    control(tab, "day_first").select_option("true")
    assert "from 2026-03-04 14:00:00" in current(tab, f"peaks at {PEAK:,}")
    tab.sees(name, '[data-control="files"]')
    assert tab.page.locator("main img").count() == 0
    control(tab, "encoding").select_option("utf-8")
    tab.sees("choose its encoding", '[data-control="encoding"]')


@pytest.mark.slow
def test_a_file_over_the_limit_is_not_sent(visit):
    tab = visit("#backtest")
    tab.sees("Use the example")
    tab.page.evaluate(
        """() => {
          const data = new DataTransfer();
          data.items.add(new File(["0"], "huge.csv"));
          Object.defineProperty(data.files[0], "size", { value: 2 ** 30 });
          dispatchEvent(new DragEvent("drop", { dataTransfer: data }));
        }"""
    )
    tab.sees("huge.csv is over the limit of 512 MiB", '[data-control="files"]')


@pytest.mark.release
def test_work_survives_a_restart_and_the_planner_repeats_too(visit, serve, aepo_cli, tmp_path):
    with serve() as first:
        tab, port = visit("#backtest", first.url), urlsplit(first.url).port
        tab.press("Use the example")
        step(tab, "Runbooks")
        tab.page.get_by_label("Add AEPO's planner").check()
        verdict = verdict_of(tab, re.compile("With the recorded.*planner"))
    with serve("--port", port):
        tab.page.reload()
        assert verdict_of(tab) == verdict
        repeat_on_the_command_line(tab, aepo_cli, tmp_path, verdict)


@pytest.mark.slow
def test_the_browser_keeps_a_manifest_without_its_secrets(visit):
    tab = visit("#backtest")
    secret = "        password: hunter2\n---\nkind: Secret\nstringData: {password: hunter2}\n"
    choose(tab, ON_THE_SHIPPED_SITE | {"keda.yaml": (KEDA + secret).encode()})
    current(tab, "Lag peaks at")
    step(tab, "Runbooks")
    current(tab, "Longest wait")
    assert "hunter2" in control(tab, "runbook-0").input_value()
    tab.page.reload()
    assert control(tab, "runbook-0").input_value() == KEDA + '        password: "redacted"\n'


@pytest.mark.slow
def test_alert_rules_are_played_tuned_and_taken_away(visit, aepo_cli, tmp_path):
    tab = visit("#backtest")
    choose(tab, ON_THE_SHIPPED_SITE | {"alerts.yml": (example.FOLDER / "alerts.yml").read_bytes()})
    current(tab, "Lag peaks at 6,158")
    step(tab, "Runbooks")
    control(tab, "max_wait").fill("40s")
    verdict_of(tab, "under 40 s")
    assert re.search(r"ConsumerLag\s+recorded\s+0\s+0\s+1 of 1", current(tab, "Missed breaches"))
    tab.press("Next: tune the numbers")
    control(tab, "runbook").select_option("alerts")
    tab.press("Tune")
    current(tab, "ConsumerLag pages for each breach of 40 s")
    step(tab, "Take away")
    with ZipFile(BytesIO(saved(tab, "Download backtest.zip"))) as archive:
        archive.extractall(tmp_path)
    (tmp_path / "a.csv").write_bytes(EXAMPLE.read_bytes())
    *_, backtest, tune = (tmp_path / "commands.txt").read_text().strip().split("\n\n")
    assert "ConsumerLag" in aepo_cli(*arguments_of(backtest)).out
    assert aepo_cli(*arguments_of(tune)).code == 0
