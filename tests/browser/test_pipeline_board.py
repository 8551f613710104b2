"""Playing and comparing on the pipeline."""

import re

import pytest
from pointers import by_mouse_and_touch

from aepo.adapters.environments.switch.registration import PIPELINE


def step_of(tab):
    return int(re.search(r"Step (\d+) of", tab.text(".history .standing"))[1])


def profits(tab):
    told = tab.page.get_by_role("img", name="Profit so far").get_attribute("aria-label")
    ends = re.findall(r"ends at ([^.]+)", told.replace(",", "").replace("\N{MINUS SIGN}", "-"))
    return dict(zip(("nothing", "you"), map(int, ends), strict=True))


@pytest.mark.slow
@by_mouse_and_touch
def test_a_retry_storm_outlasts_its_cause_and_shedding_ends_it(visit):
    tab = visit("#play?env=pipeline")
    tab.sees("Calm.", ".situation")
    for news in ("Bank stall", "Retry storm"):
        tab.press("Run")
        tab.sees(f"Paused. {news}.", ".stepping")
        tab.settle()
    stormy = step_of(tab)
    assert profits(tab)["you"] == profits(tab)["nothing"]

    tab.choose("15%")
    tab.press("Run")
    tab.sees("Paused. Queue drained.", ".stepping")
    tab.settle()
    drained = step_of(tab)
    tab.page.reload()
    tab.sees(f"Step {drained} of")
    assert stormy < drained < stormy + 10
    assert tab.page.get_by_label("15%").is_checked()
    tab.choose("100%")
    for taken in range(1, 5):
        tab.press("Step")
        tab.sees(f"Step {drained + taken} of")
    tab.sees("Calm.", ".situation")
    assert profits(tab)["you"] > profits(tab)["nothing"]
    assert not tab.code_words()


@pytest.mark.slow
def test_the_keys_size_the_group_run_time_and_follow_an_agent(visit):
    tab = visit("#play?env=pipeline&task=sale&seed=3")
    keys = tab.page.keyboard
    tab.sees("4 of 12", ".gauges")
    for key in [*"++++++-", "1", "Enter"]:
        keys.press(key)
    tab.sees("8 consumers · Let in 90%", ".explained")
    tab.settle()
    pausing = tab.page.get_by_label("Pause when")
    pausing.uncheck()
    keys.press(" ")
    tab.sees("9 of 12", ".gauges")
    keys.press(" ")
    tab.settle()
    assert (tab.button("Run").is_visible(), pausing.is_checked()) == (True, False)

    tab.button("Start over").press("Enter")
    tab.sees("Step 0 of")
    keys.press("a")
    tab.page.get_by_label("Agent", exact=True).select_option("heuristic")
    frames = tab.rollout("pipeline", task="sale", seed=3)["frames"]
    for step in range(1, 9):
        tab.settle()
        keys.press("f")
        tab.sees(f"Step {step} of")
    assert profits(tab)["you"] == round(frames[8]["panel"]["profit"])


@pytest.mark.parametrize(
    "task",
    [
        pytest.param(it.name, marks=pytest.mark.slow if it.name == "mixed" else pytest.mark.release)
        for it in PIPELINE.tasks
    ],
)
def test_two_policies_are_compared_in_plain_words(visit, task):
    tab = visit(f"#compare?env=pipeline&task={task}&seed=1&right=keda&step=100")
    played = tab.rollout("pipeline", policy="keda", task=task, seed=1)
    tab.sees(f"{played['grade']['score']:.3f}", ".results")
    before, after = (frame["observation"] for frame in played["frames"][99:101])
    tab.sees(f"{before['consumers']:.0f} of {before['partitions']:.0f}", ".right .stages")
    tab.sees(f"{after['asked']:.0f} consumer", ".right .chips")
    assert not tab.code_words()


@pytest.mark.release
def test_an_episode_runs_to_its_end(visit):
    tab = visit("#play?env=pipeline&task=sale&seed=0")
    tab.page.get_by_label("Pause when").uncheck()
    tab.press("Run")
    for step in (80, 160):
        tab.until(lambda step=step: step_of(tab) > step)
    tab.sees("Ran all 240 steps", ".outcome")
    tab.sees("0.000", ".outcome")


@pytest.mark.slow
def test_the_money_card_shows_lost_fees_and_the_slider_is_never_passed(visit):
    tab = visit("#play?env=pipeline&task=retry-storm")
    tab.choose("15%")
    tab.page.get_by_label("Consumers", exact=True).fill("11")
    for taken in range(1, 4):
        tab.press("Step")
        tab.sees(f"Step {taken} of")
        asked = int(re.search(r"(\d+) consumers", tab.text(".explained h2"))[1])
        assert asked <= 11
    assert asked == 11
    lines = tab.page.locator(".explained li").all_inner_texts()
    amounts = {text.split("\n")[0]: int(re.sub(r"\D", "", text)) for text in lines}
    assert amounts["Fees not earned"] == pytest.approx(0.85 * amounts["Fees on offer"], rel=0.15)
    assert "Customers shed, failed or tired of waiting" in amounts
