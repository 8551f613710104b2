"""What the backtest screen keeps, and what it lets go."""

import re
from io import BytesIO
from zipfile import ZipFile

import pytest
from backtesting import choose, control, current, saved, step
from whole_messages import Group, play

from aepo.adapters import example
from aepo.adapters.sources.histories import EXAMPLE

pytestmark = pytest.mark.slow

KEDA = example.RUNBOOKS[0].read_text()
FILES = {
    "a.csv": EXAMPLE.read_bytes(),
    "site.toml": example.SITE.read_bytes(),
    "keda.yaml": KEDA.encode(),
}


def on_the_runbooks(visit):
    tab = visit("#backtest")
    choose(tab, FILES)
    step(tab, "Runbooks")
    current(tab, "the recorded traffic")
    return tab


def tuned_at(tab, limit):
    step(tab, "Tune")
    control(tab, "max_wait").fill(f"{limit}s")
    tab.press("Tune")
    current(tab, f"Tuned, keda keeps the wait under {limit} s")
    button = tab.page.locator("[aria-label=Tune] button", has_text="Download keda-tuned")
    return button.inner_text().removeprefix("Download "), saved(tab, button)


@pytest.mark.release
def test_the_zip_holds_a_second_tuning_beside_the_first(visit):
    tab = on_the_runbooks(visit)
    first = tuned_at(tab, 90)
    tab.press("Backtest it beside yours")
    current(tab, "keda-tuned")
    second = tuned_at(tab, 50)
    report = saved(tab, "Download tuning.html")
    step(tab, "Take away")
    with ZipFile(BytesIO(saved(tab, "Download backtest.zip"))) as archive:
        files = {name: archive.read(name) for name in archive.namelist()}
    assert (first[0], second[0]) == ("keda-tuned.yaml", "keda-tuned-2.yaml")
    assert (files[first[0]], files[second[0]]) == (first[1], second[1])
    assert (first[1] != second[1], files["tuning.html"]) == (True, report)
    assert b"--out keda-tuned-2.yaml" in files["commands.txt"]


def test_an_older_tab_loses_nothing_of_a_newer_ones(visit):
    older, newer = on_the_runbooks(visit), visit("#backtest?step=runbooks")
    control(newer, "runbook-0").fill(edited := f"# Edited\n{KEDA}")
    current(newer, "the recorded traffic")
    older.page.evaluate("location.hash = '#backtest?step=tune'")
    control(older, "max_consumers").wait_for()
    assert control(visit("#backtest?step=runbooks"), "runbook-0").input_value() == edited
    step(older, "Runbooks")
    older.press("+ A rules template")
    assert older.page.locator('[data-control="runbook-0"] textarea').input_value() == edited


def test_an_outages_notice_goes_once_the_server_answers(visit):
    tab = on_the_runbooks(visit)
    tab.page.route("**/pipeline/compare", lambda route: route.abort())
    control(tab, "traffic").fill("1.1")
    tab.sees("The server is not answering", "#notice")
    tab.page.unroute("**/pipeline/compare")
    control(tab, "traffic").fill("1.2")
    current(tab, "With 1.2 times")
    assert (tab.text("#notice"), tab.failed_requests()) == ("", {"net::"})


def test_the_examples_site_and_traffic_go_with_the_example(visit):
    tab = visit("#backtest")
    tab.press("Use the example")
    step(tab, "Fit")
    current(tab, "What it found")
    tab.press(tab.page.get_by_text("The site as text"))
    control(tab, "site").fill(f"# Edited\n{control(tab, 'site').input_value()}")
    tab.sees("Your own site is in use")
    step(tab, "Runbooks")
    control(tab, "traffic").fill("2")
    step(tab, "Recording")
    choose(tab, {"mine.csv": EXAMPLE.read_bytes()})
    current(tab, "If it doesn't look like your own graphs")
    step(tab, "Fit")
    tab.sees("What you know")
    step(tab, "Runbooks")
    assert control(tab, "traffic").input_value() == "1"


def test_the_verdict_gives_the_winners_wait_and_the_legends_give_peaks(visit):
    tab = on_the_runbooks(visit)
    control(tab, "max_wait").fill("120s")
    verdict = current(tab, "keda keeps the wait under 120 s").splitlines()[0]
    shown = current(tab, "Over time")
    has_wait = bool(re.search(r"under 120 s \(\d+ to \d+ s\)", verdict))
    assert (has_wait, "recorded peak 6,158" in shown) == (True, True), (verdict, shown)


def test_another_groups_site_gives_no_green_and_nothing_to_download(visit):
    slower = play(Group(rate=8, speed=2.5, seconds=900, batch=100))
    ends, lags = slower.ends.sum(axis=1), (slower.ends - slower.commits).sum(axis=1)
    rows = (f"{1_790_000_000 + at},{ends[at]},{lags[at]},4\n" for at in range(0, 900, 5))
    tab = visit("#backtest")
    choose(tab, FILES | {"a.csv": ("time,end_offset,lag,members\n" + "".join(rows)).encode()})
    step(tab, "Runbooks")
    control(tab, "max_wait").fill("600s")
    verdict = current(tab, re.compile("under 600 s|no verdict on keda")).splitlines()[0]
    green = tab.page.locator(".verdict[data-tone=good]:visible")
    assert ("keeps" in verdict, green.count()) == (False, 0), verdict
    step(tab, "Tune")
    tab.press("Tune")
    current(tab, "Download tuning.html")
    assert (green.count(), "Download keda-tuned" in tab.text()) == (0, False)
