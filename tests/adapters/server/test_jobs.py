"""Uploads, progress, cancelling and sharing."""

import gzip
import time
from queue import SimpleQueue
from threading import Event

import numpy as np
import pytest
from exports import AWKWARD
from screens import last_line, lines_of, uploaded
from starlette.testclient import TestClient

from aepo.adapters.console.forms.plots import MOST_POINTS, plotted
from aepo.adapters.console.forms.typed import amount
from aepo.adapters.server.jobs import threads, uploads
from aepo.adapters.server.jobs.memory import BoundedMemory
from aepo.entrypoints.server.container import ServerContainer


@pytest.fixture(scope="module")
def client():
    with TestClient(ServerContainer().app()) as client:
        yield client


def test_an_upload_must_be_gzip_and_within_the_limits_once_unpacked(client, monkeypatch):
    monkeypatch.setattr(uploads, "MAX_CELLS", 1000)
    for body, words in (
        (b"time,lag\n", "gzip"),
        (gzip.compress(b"1,2\n" * 400)[:-9], "gzip"),
        (gzip.compress(b"1,2\n" * 501), "1,000 cells"),
    ):
        assert words in lines_of(client.post("/backtest/files", content=body))[-1]["detail"]
    together = uploaded(client, {"a": b"1,2\r\n" * 300, "b": b"3,4\n" * 300})
    assert "1,000 cells" in last_line(client, "pipeline/read", together)["detail"]
    declared = {"Content-Length": str(uploads.MAX_PACKED_BYTES + 1)}
    assert client.post("/backtest/files", content=b"", headers=declared).status_code == 413


def test_a_name_or_an_id_is_never_a_path(client, tmp_path):
    (secret := tmp_path / "a.csv").write_bytes(AWKWARD["base"])
    by_id = {"files": [{"name": "a.csv", "id": str(secret)[-64:]}]}
    assert last_line(client, "pipeline/read", by_id)["code"] == "FILE_GONE"
    by_name = {"files": [{"name": str(secret), "id": "0"}]}
    assert client.post("/backtest/pipeline/read", json=by_name).status_code == 422


def test_the_jobs_need_the_token_and_the_screens_files_do_not():
    with TestClient(ServerContainer(token="s3cret").app()) as client:
        for path in ("files", "pipeline/fit"):
            assert client.post(f"/backtest/{path}").status_code == 401
        listed = client.get("/backtest/screens", headers={"Authorization": "Bearer s3cret"})
        assert client.get(f"/console/{listed.json()['scripts']['pipeline']}").status_code == 200


@pytest.mark.parametrize("typed", ["200k", "200 K", "200,000", "200 000", "0.2M", "2e5", "0,2M"])
def test_a_number_is_read_as_people_write_it(typed):
    assert amount(typed) == 200_000


def test_a_chart_keeps_its_peak_when_thinned_and_breaks_at_a_gap():
    times, values = np.arange(3.0 * MOST_POINTS), np.zeros(3 * MOST_POINTS)
    times[9000:] += 1000
    values[70_001] = 123_456_789
    found = plotted(times, {"lag": values, "never": values * np.nan})
    assert (len(found["x"]), list(found["series"])) == (MOST_POINTS + 1, ["lag"])
    assert np.nanmax(found["series"]["lag"]) == 123_456_789
    assert np.isnan(found["series"]["lag"][3000])


def test_memory_forgets_what_was_used_longest_ago_and_never_holds_too_much():
    memory = BoundedMemory(2500)
    for key in "abac":
        memory.remembered(key, lambda: [np.zeros(128)])
    assert len(memory.remembered("huge", lambda: np.zeros(999))) == 999
    assert [memory.recall(key) is None for key in ("a", "b", "c", "huge")] == [0, 1, 0, 1]


def test_an_old_job_gives_way_to_a_new_one_and_stops_when_cancelled(monkeypatch):
    monkeypatch.setattr(threads, "_BETWEEN_TURNS_SECONDS", 60)
    runner, ends, turns, release = threads.JobThreads(None), SimpleQueue(), [0], Event()

    def endless(job):
        job._started -= 60
        while True:
            try:
                job.progress("Working", 0.5)
            except Exception:
                pytest.fail("a cancelling was taken for an error")
            turns[0] += 1

    def start(work):
        return runner.start(work, lambda it: isinstance(it, threads.Progress) or ends.put(it))

    def is_waiting():
        before = turns[0]
        time.sleep(0.05)
        return 0 < before == turns[0]

    monkeypatch.setattr(threads, "_YOUNG_SECONDS", 30)
    cancel = start(endless)
    start(lambda _job: release.wait())
    assert any(is_waiting() for _ in range(200))
    release.set()
    assert ends.get(timeout=30) == b"true"
    assert any(not is_waiting() for _ in range(200))
    cancel()
    assert ends.get(timeout=30).detail == "it was cancelled"
    start(lambda _job: 1 / 0)
    assert "log says why" in ends.get(timeout=30).detail
