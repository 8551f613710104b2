"""The page of `aepo shadow --site --port`, on a real process that reads rows from a pipe."""

import re
import time

import pytest
from pointers import by_mouse_and_touch
from sidecar import eventually, running_sidecar
from whole_messages import Group, play

pytestmark = pytest.mark.slow

MARKED_UP = "<img src=x> & co"
CALM_ROWS, ROWS = 20, 28


def rows(steps, groups=("audit", MARKED_UP, "switch")):
    """The switch falls ever further behind after the calm rows. The others keep up."""
    lines = (
        f"{1_790_000_000 + 15 * at},{group},{3000 * at},{lag},2\n"
        for at in steps
        for group in groups
        for lag in [1500 * max(0, at - CALM_ROWS) if group == "switch" else 0]
    )
    return "".join(lines).encode()


@pytest.fixture
def sidecar(installed, monkeypatch, tmp_path):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    flags = "--site", "auto", "--max-wait", "15s", "--max-consumers", "12"
    header = b"time,group,end_offset,lag,members\n"
    with running_sidecar(tmp_path, "-", *flags, first_input=header) as sidecar:
        yield sidecar


@by_mouse_and_touch
def test_the_worst_group_comes_first_with_its_advice_and_nothing_stale_looks_current(
    sidecar, visit
):
    tab = visit(url=sidecar.url())
    page = tab.page
    tab.sees("Waiting for the first readings.")
    sidecar.send(rows(range(ROWS)))
    tab.sees("3 groups, 1 in an incident.")
    assert page.locator(".groups tbody a").all_inner_texts()[0] == "switch"

    sidecar.send(rows([ROWS], ["audit"]))
    tab.press(page.get_by_role("link", name="switch"))
    tab.sees(f"{1500 * (ROWS - 1 - CALM_ROWS):,}", ".group")
    told = sidecar.get("group?key=group%3Dswitch").json()
    tab.sees(f"Go from 2 to {told['advice']['consumers']} consumers", ".group")
    for words in (*told["advice"]["reasons"], f"about {told['forecast']['lag']:,}"):
        tab.sees(words, ".group")
    assert page.locator(".group .uplot canvas").count() == 4
    assert not tab.code_words()

    if tab.touch:
        tab.press(page.get_by_role("link", name="All groups"))
    tab.tab_to(page.get_by_label("Find a group"))
    page.keyboard.type("IMG")
    tab.until(lambda: page.locator(".groups tbody a").count() == 1)
    tab.tab_to(page.get_by_role("link", name=MARKED_UP))
    page.keyboard.press("Enter")
    tab.sees(MARKED_UP, ".group h2")
    page.reload()
    tab.sees(MARKED_UP, ".group h2")
    assert page.evaluate("document.documentElement.scrollWidth") <= page.viewport_size["width"]

    sidecar.send(rows(range(ROWS + 1, ROWS + 9), ["audit"]))
    tab.sees("No reading has come for", ".group")
    assert not page.locator(".group .tile").count()

    sidecar.stop()
    tab.sees("Out of date: aepo shadow has not answered since")
    assert page.locator(".answer-body").evaluate("body => body.inert")
    page.close()
    assert tab.failed_requests() == {"net::"}


def test_a_stuck_partition_is_shown_as_it_is_now_behind_a_token(
    installed, monkeypatch, tmp_path, visit
):
    monkeypatch.setenv("PYTHONPATH", str(installed))
    monkeypatch.setenv("AEPO_TOKEN", "sesame")
    group = Group(fault="stuck-partition", during=(300, 420), victim=5, seconds=700, batch=50)
    header, *lines = play(group).csv().encode().splitlines(keepends=True)
    flags = "--site", "auto", "--max-wait", "60s"
    with running_sidecar(tmp_path, "-", *flags, first_input=header) as sidecar:
        sidecar.send(b"".join(lines[:27]))
        tab = visit(url=sidecar.url())
        tab.page.get_by_label("Token").fill("sesame")
        tab.page.keyboard.press("Enter")
        tab.sees("A stuck partition, in partition 5 of orders", ".group")
        tab.sees("The latest readings are", ".headline")
        assert " old · AEPO live" in tab.page.title()
        tab.sees("#5", '.partitions li[data-tone="bad"]')
        assert tab.page.locator(".partitions li").count() == 12

        sidecar.send(b"".join(lines[27:]))
        tab.sees("The incident closes after 5 min", ".group")
        assert "over the limit" not in tab.page.locator(".group").inner_text()
        tab.page.close()
        assert tab.failed_requests() <= {"401", "net::"}


def test_after_a_breach_no_past_wait_or_advice_passes_for_the_present(sidecar, visit):
    sidecar.send(rows(range(ROWS), ["switch"]))
    tab = visit(url=sidecar.url())
    tab.sees("over the limit", ".group")
    tab.sees("Go from 2 to", ".group")
    # The backlog goes. Then the group stalls, so the advice is withdrawn.
    later = [
        f"{1_790_000_000 + 15 * at},switch,{3000 * at},{3000 * max(at - 35, 0)},2\n".encode()
        for at in range(ROWS, 42)
    ]
    sidecar.send(b"".join(later[:8]))
    tab.until(lambda: tab.page.locator(".group .tile dd").first.inner_text() == "0")
    during = tab.text(".group")
    sidecar.send(b"".join(later[8:]))
    tab.sees("18,000", ".group")
    assert "No advice." in tab.text(".group")
    advised = re.search(r"Advised (\S+)", tab.text(".group"))[1]
    tab.page.close()
    assert ("over the limit" in during, advised) == (False, "\N{EN DASH}")
    assert "Incident since" in during


def timed_rows(newest, count, lag_of):
    """`lag_of(row)` gives each group's lag by its name."""
    lines = (
        f"{newest - 15 * (count - 1 - at):.0f},{group},{3000 * at},{lag},2\n"
        for at in range(count)
        for group, lag in lag_of(at).items()
    )
    return "".join(lines).encode()


def test_rows_that_are_hours_old_are_dated_in_the_headline_and_the_title(sidecar, visit):
    sidecar.send(timed_rows(time.time() - 3 * 3600, 4, lambda _: {"audit": 0}))
    tab = visit(url=sidecar.url())
    tab.sees("1 group, none in an incident", ".headline")
    headline, title = tab.text(".headline"), tab.page.title()
    tab.page.close()
    assert (headline.partition(".")[0], title) == (
        "The latest readings are 3 h old",
        "3 h old · AEPO live",
    )


@pytest.mark.release
def test_a_source_that_stops_is_named_in_the_headline_and_the_title(sidecar, visit):
    sidecar.send(timed_rows(time.time(), 4, lambda _: {"audit": 0}))
    tab = visit(url=sidecar.url())
    tab.sees("1 group, none in an incident", ".headline")
    tab.sees("The source is down", ".headline")
    title = tab.page.title()
    tab.page.close()
    assert title == "Source down · AEPO live"


def test_among_200_groups_the_silent_one_is_found_and_each_breach_is_timed(sidecar, visit):
    def lags(at):
        slipping = {f"slow-{it}": 200 * max(at - 12, 0) for it in range(120)}
        return slipping | {f"calm-{it}": 0 for it in range(79)} | ({"quiet": 0} if at < 4 else {})

    sidecar.send(timed_rows(time.time(), 24, lags))
    eventually(lambda: len(sidecar.advice()) >= 199 * 24 + 4)
    tab = visit(url=sidecar.url())
    tab.sees("200 groups", ".headline")
    headline, listed = tab.text(".headline"), tab.page.locator(".groups tbody tr").all_inner_texts()
    tab.page.close()
    assert listed[0].startswith("quiet")
    assert "1 silent, 120 heading for a breach" in headline
    assert re.search(r"\bin \d+ (s|min)\b", listed[1])
