"""The page of `aepo shadow --site --port`, on a real process that reads rows from a pipe."""

import pytest
from pointers import by_mouse_and_touch
from sidecar import running_sidecar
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
