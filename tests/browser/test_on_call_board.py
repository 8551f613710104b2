"""On call as a game day."""

import pytest


@pytest.mark.slow
def test_a_person_takes_the_page_plots_a_query_and_reads_the_verdict(visit):
    tab = visit("#play?env=on-call&task=easy&seed=7")
    played = tab.rollout("on-call", task="easy", seed=7)
    tab.sees("PAGE", ".page")
    for number, frame in enumerate(played["frames"][1:], 1):
        assert not tab.page.locator(".truth").count()
        tool, arguments = frame["action"].values()
        tab.page.locator(".tools").get_by_text(tool.title()).click()
        for control in tab.page.locator(".arguments:visible [name]").all():
            value = str(arguments.get(control.get_attribute("name"), ""))
            is_menu = control.evaluate("it => it.tagName") == "SELECT"
            (control.select_option if is_menu else control.fill)(value)
        tab.button("Call").click()
        tab.page.locator(".call").nth(number - 1).wait_for()
    assert tab.page.locator(".call .chart canvas").count()
    tab.sees(f"{played['grade']['score']:.3f}", ".outcome")
    tab.sees(played["frames"][-1]["info"]["truth"]["causes"][0]["cause"], ".truth")
