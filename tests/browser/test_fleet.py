"""A fleet in a scan's report, and in the console."""

import re

import pytest
from backtesting import arguments_of, choose, control, current, fits_its_width, saved, step
from fleets import MARKUP, fleet_export, scanned_fleet

from aepo.adapters.reports.html.scan_page import scan_report
from aepo.adapters.reports.provenance import provenance_of

pytestmark = pytest.mark.slow
DESK, PHONE = {"width": 1280, "height": 800}, {"width": 375, "height": 667}


@pytest.mark.parametrize("count", [1, 60, pytest.param(1000, marks=pytest.mark.release)])
def test_the_report_fits_a_phone_and_a_desk_and_each_row_opens(browser, tmp_path, count):
    report = scan_report(scanned_fleet(count), provenance_of("scan", ["fleet.csv"], {}))
    (path := tmp_path / "scan.html").write_text(report, encoding="utf-8")
    page, fetched = browser.new_page(), []
    page.on("request", lambda request: fetched.append(request.url))
    page.goto(path.as_uri())
    rows = page.locator(".row")
    assert (rows.count(), page.locator("img").count()) == (count, 0)
    assert len(report) < 20_000 + 6000 * count
    first = " ".join(rows.first.inner_text().split())
    assert first.startswith(f"{MARKUP} at risk 8 → 16 ≥ 2.5")
    assert "16 pods on 24 partitions, up from 12, asked for 90 s ahead" in first
    assert ("Beyond 8 pods, 8 more are needed." in page.inner_text(".headline")) == (count == 1)
    assert "to 2026-09-21 14:43 UTC. The limit on a message's wait is 60 s." in page.inner_text(
        ".fleet"
    )
    if count > 1:
        assert f"{3 * (count - 2):,} could go, and 8 more are needed." in page.inner_text(".tiles")
        rows.last.locator("summary").first.click()
        assert page.locator(".head").bounding_box()["y"] == 0
    for size in (PHONE, DESK):
        page.set_viewport_size(size)
        assert page.evaluate("document.documentElement.scrollWidth") <= size["width"]
        assert page.locator("svg:visible").count() == 4 * min(count, 2)
        for status, shown in {"unknown": 1, "all": count}.items() if count > 1 else ():
            page.locator(".show").get_by_text(status).click()
            assert page.locator(".row:visible").count() == shown
    page.close()
    assert fetched == [path.as_uri()]


@pytest.mark.parametrize(
    ("touch", "count"),
    [
        (True, 6),
        *(pytest.param(it, 60, marks=pytest.mark.release) for it in (False, True)),
        pytest.param(True, 1000, marks=pytest.mark.release),
    ],
)
def test_a_file_of_many_groups_opens_on_the_fleet_and_a_row_leads_to_its_backtest(
    visit, aepo_cli, tmp_path, touch, count
):
    tab = visit("#backtest")
    (tmp_path / "fleet.csv").write_bytes(export := fleet_export(count))
    choose(tab, {"fleet.csv": export})
    current(tab, "could go")
    rows = tab.page.locator(".fleet .row:visible")
    assert (rows.count(), tab.page.locator("main img").count()) == (count, 0)
    assert "at risk" in rows.first.inner_text()
    for size in (DESK, PHONE) if touch else (PHONE, DESK):
        tab.page.set_viewport_size(size)
        assert fits_its_width(tab)
    if count < 100:
        report = saved(tab, "Get the report").decode()
        command = arguments_of(re.search("<pre>(.*)</pre>", report)[1])
        step(tab, "Recording")
        current(tab, "This is what was read")
        (tmp_path / "mapping.toml").write_text(control_text(tab))
        assert aepo_cli(*command).code == 0
        tables = [
            re.findall('<div class="row".*</summary>', it)
            for it in (report, (tmp_path / "scan.html").read_text("utf-8"))
        ]
        assert (tables[0], len(tables[0])) == (tables[1], count)
        tab.press(f"See all {count} groups")
        current(tab, "could go")
    tab.press(tab.page.locator(".show").get_by_text("over-provisioned"))
    tab.sees(f"{count // 3} of {count:,} groups")
    assert rows.count() == count // 3
    last = rows.last.locator("button")
    tab.press(last)
    current(tab, "Add a runbook")
    tab.page.go_back()
    current(tab, "could go")
    assert last.evaluate("it => it.matches(':focus')")
    assert 0 < last.bounding_box()["y"] < tab.page.viewport_size["height"]
    tab.press(tab.page.locator(".show").get_by_text("all"))
    control(tab, "search").fill("ONERROR")
    assert rows.count() == 1
    tab.press(tab.page.get_by_label(f"Backtest {MARKUP}"))
    current(tab, "Add a runbook")
    assert control(tab, "max_wait").input_value() == "60s"
    tab.page.reload()
    step(tab, "Recording")
    current(tab, "This is what was read")
    assert control(tab, "group").input_value() == MARKUP


def control_text(tab):
    return tab.page.locator('[data-control="mapping"] textarea').input_value()


def test_a_file_of_one_group_has_no_fleet(visit):
    tab = visit("#backtest?step=fleet")
    choose(tab, {"fleet.csv": fleet_export(1)})
    current(tab, "This is what was read")
    assert "Fleet" not in tab.text(".path")
    for size in (PHONE, DESK):
        tab.page.set_viewport_size(size)
        tab.until(lambda: fits_its_width(tab))
