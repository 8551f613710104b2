"""The four desks."""

import re

import pytest
from fakes import DESKS
from pointers import by_mouse_and_touch

RENAMED = {
    "no_op": "Wait",
    "restart_service": "Restart",
    "query_entity": "Query",
    "trace_transaction": "Trace",
    "flag_suspicious": "Flag",
    "analyze_pattern": "Analyse",
    "view_network": "Turn",
    "submit_report": "Submit",
    "temporal_burst": "Bursts",
    "centrality": "Go-betweens",
    "amount_anomaly": "Odd",
}
EVERY_TASK = [
    pytest.param(
        desk.name,
        task.name,
        marks=pytest.mark.slow
        if (desk.name, task.name) in {("ledger", "easy"), ("root-cause", "hard")}
        else pytest.mark.release,
    )
    for desk in DESKS
    for task in desk.tasks
]


def enter(tab, action, seen):
    if action.get("operation") in ("fix", "skip") and action["entry_id"] is None:
        action |= {"entry_id": seen["suspects"][0]["entry_id"] if seen["suspects"] else None}
    for name, value in action.items():
        if name.endswith("_id"):
            if tab.page.locator(".fields select:visible").count():
                which = {"value": str(value)} if value is not None else {"label": "None"}
                tab.page.locator(".fields select:visible").select_option(**which)
        elif value is not None:
            tab.choose(RENAMED.get(value, value.replace("_", " ")))


@pytest.mark.parametrize(("desk", "task"), EVERY_TASK)
def test_a_task_can_be_played_as_its_heuristic_would_in_plain_words(visit, desk, task):
    tab = visit(f"#play?env={desk}&task={task}&seed=42")
    played = tab.rollout(desk, task=task, seed=42)
    tab.sees("score", ".rules")
    for step, frame in enumerate(played["frames"][1:], 1):
        assert not tab.code_words()
        assert not tab.page.locator(".moves b, .truth, .chart:visible").count()
        enter(tab, frame["action"], played["frames"][step - 1]["observation"])
        tab.button("Step").click()
        tab.sees(f"Step {step} of")
    tab.sees(f"{played['grade']['score']:.3f}", ".outcome")
    tab.sees("Verdict", ".truth")
    assert tab.page.locator(".moves b").count() == step
    assert not tab.code_words()


@pytest.mark.slow
@by_mouse_and_touch
def test_an_impossible_action_is_explained_in_plain_words_and_costs_nothing(visit):
    tab = visit("#play?env=root-cause")
    tab.choose("Diagnose")
    tab.press("Step")
    tab.sees("Choose the root causes first.", ".stepping")
    for said in ("Step 1: Diagnose: Cache", "already has its one diagnosis. That cost nothing."):
        tab.press(tab.page.get_by_role("checkbox", name="Cache"))
        tab.press("Step")
        tab.sees(said, ".stepping")
    tab.sees("Step 1 of 20")
    assert tab.failed_requests() == {"422"}

    tab.page.goto(f"{tab.origin}/console#compare?env=triage&task=easy&seed=42&step=30")
    tab.sees("Ran all 30 steps", ".left .standing")
    tab.sees("No limit", ".left")
    tab.sees("a false alarm", ".left .truth")
    assert not tab.code_words()


@pytest.mark.slow
@by_mouse_and_touch
def test_a_case_can_be_played_from_the_graph_which_shows_the_truth_only_at_the_end(visit):
    tab = visit("#play?env=forensics&task=layering&seed=42")
    page = tab.page
    tab.press(page.locator(".node[data-id=E54] .dot"))
    tab.press("Query E54")
    tab.sees("Step 1 of")
    tab.press(page.locator(".amount[data-id=T383]"))
    tab.sees("$9,556 from E54 to E16", ".inspector")
    assert page.locator(".edge[data-picked]").get_attribute("data-id") == "T383"
    tab.press("Trace T383")
    tab.sees("Step 2 of")
    tab.press(page.locator(".amount[data-id=T383]"))
    tab.sees(re.compile(r"Then 96\.\d% as much to E68, \d+ h later"), ".inspector")
    assert not page.locator("main [data-tone=good]:visible, .moves b").count()

    tab.choose("Flag")
    tab.press(page.locator(".node[data-id=E54] .dot"))
    tab.press(page.locator(".payments button", has_text="$9,556"))
    tab.sees("Next: Flag T383", ".stepping")
    tab.press("Step")
    tab.sees("Step 3 of")
    tab.press(page.locator(".node[data-id=E54] .dot"))
    tab.press(page.locator(".payments button", has_text="from E26"))
    tab.press(page.get_by_role("button", name="for good"))
    tab.sees("Step 4 of")

    tab.choose("Analyse")
    tab.choose("Odd amounts")
    tab.press("Step")
    tab.sees("Just under the $10,000", ".findings")
    assert 0 <= page.locator(".findings").bounding_box()["y"] < page.viewport_size["height"]
    tab.choose("Submit")
    tab.press("Step")
    tab.sees(re.compile(r"T383\s+Right"), ".truth")
    marks = page.locator(".edge[data-mark]").evaluate_all("all => all.map((e) => e.dataset.mark)")
    assert (marks.count("Right"), marks.count("Wrong")) == (1, 1)
    assert "Missed" in marks


@pytest.mark.parametrize(
    ("link", "target", "action", "did"),
    [
        pytest.param("triage&task=storm", "A2", "Ignore", "Ignore A2", marks=pytest.mark.slow),
        *(
            pytest.param(*case, marks=pytest.mark.release)
            for case in (
                ("ledger&task=month-end", "3", "Fix", "Fix entry 3 (chargeback)"),
                ("root-cause&task=blackout", None, "Inspect cache", "Inspect cache"),
                ("forensics&task=mule-ring", "E52", "Query", "Query E52"),
            )
        ),
    ],
)
def test_the_keyboard_alone_plays_a_desk(visit, link, target, action, did):
    tab = visit(f"#play?env={link}&seed=42")
    page, keys = tab.page, tab.page.keyboard
    tab.sees("Your score", ".rules")
    if target:
        tab.tab_to(tab.button(f"Choose {target}"))
        keys.press("Enter")
    wanted = page.get_by_role("radio", name=re.compile(f"^{action}"))
    if not wanted.is_checked():
        tab.tab_to(page.get_by_role("radio").first)
        keys.press("Space")
        for _ in range(page.get_by_role("radio").count()):
            if not wanted.is_checked():
                keys.press("ArrowDown")
    tab.tab_to(tab.button("Step"))
    keys.press("Enter")
    tab.sees(f"Step 1: {did}", ".stepping")
    assert tab.button("Step").evaluate("step => step === document.activeElement")


@pytest.mark.slow
def test_the_schemas_alone_make_a_desk_playable(visit):
    tab = visit()
    bare = {"policies": ["heuristic"], "rail": None, "fields": {}, "graph": None}
    tab.page.route("**/forensics/legend", lambda route: route.fulfill(json=bare))
    tab.page.get_by_label("Rules").select_option("forensics")
    subject = tab.page.locator(".tile", has_text="Subject id").locator("dd").inner_text().split()[0]
    tab.choose("Query entity")
    tab.page.get_by_label("Entity id").fill(subject)
    tab.button("Step").click()
    tab.sees(f"1. query entity · {subject}")


@pytest.mark.release
@pytest.mark.parametrize("touch", [True])
@pytest.mark.parametrize("scheme", ["light", "dark"])
def test_every_view_fits_a_phone(visit, scheme):
    tab = visit()
    tab.page.emulate_media(color_scheme=scheme)
    tab.page.set_viewport_size({"width": 360, "height": 740})
    tab.sees("Step 0 of")
    rules = tab.page.get_by_label("Rules").locator("option")
    for env in rules.evaluate_all("all => all.map((each) => each.value)"):
        for link, ready in (("play?", "Step 0 of"), ("compare?step=999&", "Outcomes")):
            tab.page.goto(f"{tab.origin}/console#{link}env={env}")
            tab.sees(ready)
            tab.settle()
            tab.page.wait_for_function("() => document.documentElement.scrollWidth <= 360")
    red = tab.page.evaluate("getComputedStyle(document.body).backgroundColor.match(/\\d+/)[0]")
    assert (int(red) < 128) == (scheme == "dark")


@pytest.mark.slow
@by_mouse_and_touch
def test_a_skip_needs_no_entry_and_each_move_keeps_its_result(visit):
    tab = visit("#play?env=ledger&task=month-end&seed=42")
    for step in (1, 2):
        tab.choose("skip")
        tab.press("Step")
        tab.sees(f"Step {step} of")
    assert tab.text(".moves").count("Suspect entries: 40, from 40") == 2
    widths = tab.page.locator(".observation tbody tr:first-child td").evaluate_all(
        "cells => cells.map((each) => each.offsetWidth)"
    )
    assert min(widths) > 35
