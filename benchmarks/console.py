"""How soon the console redraws after a runbook is edited, and how smoothly its charts move.

It starts its own server on loopback, and needs Linux, `chromium` on PATH and the `slow` extra.
"""

import json
import os
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from statistics import median

import numpy as np
from playwright.sync_api import Page, sync_playwright
from tuning import a_day

from aepo.adapters import example
from aepo.adapters.storage.site_file import read_sites

EDITS, FRAMES = 5, 60
AEPO = [sys.executable, "-m", "aepo"]
_QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-gpu"]
_COMPLETE = ".answer[data-state=current] [data-look=complete]"
# Each of `looks` gives the seconds from the keystroke until that look has been painted.
_EDIT = """(text) => {
  const [editor, started] = [document.querySelector(".trying textarea"), performance.now()];
  editor.value = text;
  editor.dispatchEvent(new Event("input"));
  const painted = (look) => new Promise((done) => {
    const finish = () => done((performance.now() - started) / 1000);
    new MutationObserver((_, observer) => {
      if (!document.querySelector(`.answer[data-state=current] ${look}`)) return;
      observer.disconnect();
      requestAnimationFrame(() => setTimeout(finish));
    }).observe(document.body, { subtree: true, attributes: true });
  });
  window.looks = ["[data-look]", "[data-look=complete]"].map(painted);
}"""
# Each frame presses the next key on a chart, which all four then follow.
_MOVE = """async ([keys, frames]) => {
  const [plot, times] = [document.querySelector(".trying .plot"), []];
  for (let frame = 0; frame <= frames; frame++) {
    times.push(await new Promise(requestAnimationFrame));
    plot.dispatchEvent(new KeyboardEvent("keydown", { key: keys[frame % keys.length] }));
  }
  return times;
}"""
_MOVES = {"Nothing": ["x"], "Moving the cursor": ["ArrowLeft"], "Zooming in and out": ["+", "-"]}


@contextmanager
def _server() -> Iterator[tuple[str, int]]:
    variables = {name: value for name, value in os.environ.items() if name != "AEPO_TOKEN"}
    with tempfile.NamedTemporaryFile() as log:
        server = subprocess.Popen([*AEPO, "serve", "--port", "0"], stderr=log, env=variables)
        try:
            while not (lines := Path(log.name).read_text().splitlines()):
                time.sleep(0.05)
            yield json.loads(lines[0])["url"], server.pid
        finally:
            server.terminate()
            server.wait()


def _export(folder: Path, days: int) -> Path:
    day, path = a_day(read_sites(example.SITE)[0].best(), 24 * days), folder / f"{days}.csv"
    columns = np.column_stack([1.8e9 + day.times, day.produced + 1e6, day.lag, day.consumers])
    np.savetxt(path, columns, "%d", ",", header="time,end_offset,lag,members", comments="")
    return path


def _open(page: Page, url: str, export: Path) -> None:
    page.set_default_timeout(600_000)
    page.goto(f"{url}/console#backtest")
    page.locator("input[type=file]").set_input_files([export, example.SITE, example.RUNBOOKS[0]])
    page.get_by_role("link", name="Runbooks").click()
    page.locator(_COMPLETE).wait_for()


def _server_cpu(pid: int) -> float:
    """Seconds, with those of the process that runs its jobs."""
    ticks = 0
    for path in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            fields = path.read_text().rpartition(")")[2].split()
            if str(pid) in (path.parent.name, fields[1]):
                ticks += int(fields[11]) + int(fields[12])
    return ticks / os.sysconf("SC_CLK_TCK")


def _page_cpu(page: Page) -> Callable[[], float]:
    tools = page.context.new_cdp_session(page)
    tools.send("Performance.enable", {"timeDomain": "threadTicks"})

    def seconds() -> float:
        metrics = tools.send("Performance.getMetrics")["metrics"]
        return next(it["value"] for it in metrics if it["name"] == "TaskDuration")

    return seconds


def _redraws(page: Page, export: Path, server: int) -> None:
    keda, page_cpu = example.RUNBOOKS[0], _page_cpu(page)
    looks: dict[str, list[tuple[float, float]]] = {"The charts": [], "The verdict": []}
    for edit in range(EDITS):
        before = _server_cpu(server) + page_cpu()
        page.evaluate(_EDIT, keda.read_text().replace('"200"', f'"{300 + 50 * edit}"'))
        for place, found in enumerate(looks.values()):
            seconds = page.evaluate(f"looks[{place}]")
            found.append((seconds, _server_cpu(server) + page_cpu() - before))
    before = sum(os.times()[2:4])
    command = [*AEPO, "backtest", export, "--site", example.SITE, "--runbook", keda]
    subprocess.run(command, check=True, capture_output=True)
    baseline = sum(os.times()[2:4]) - before
    print("| After an edit, on a day | Seconds | CPU seconds | Share of `aepo backtest`'s CPU |")
    print("|---|---|---|---|")
    for name, found in looks.items():
        seconds, cpu = map(median, zip(*found, strict=True))
        print(f"| {name} | {seconds:.2f} | {cpu:.2f} | {cpu / baseline:.2f} |")


def _frames(page: Page) -> None:
    cpu_seconds = _page_cpu(page)
    print("\n| On a week's four charts | Frames a second | Longest frame, ms | CPU ms a frame |")
    print("|---|---|---|---|")
    for name, keys in _MOVES.items():
        before = cpu_seconds()
        gaps = np.diff(page.evaluate(_MOVE, [keys, FRAMES]))
        cost = 1000 * (cpu_seconds() - before) / FRAMES
        print(f"| {name} | {1000 / gaps.mean():.0f} | {gaps.max():.0f} | {cost:.1f} |")


def console() -> None:
    with (
        tempfile.TemporaryDirectory() as folder,
        _server() as (url, server),
        sync_playwright() as driver,
    ):
        browser = driver.chromium.launch(executable_path=shutil.which("chromium"), args=_QUIET)
        window = {"width": 1280, "height": 1000}
        _open(page := browser.new_page(viewport=window), url, day := _export(Path(folder), 1))
        _redraws(page, day, server)
        page.close()
        _open(page := browser.new_page(viewport=window), url, _export(Path(folder), 7))
        _frames(page)
    print(f"\nLoad average: {os.getloadavg()[0]:.1f}")
