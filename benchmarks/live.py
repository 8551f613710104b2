"""What `aepo shadow --site` costs as a whole process. It reads /proc, so it needs Linux."""

import json
import math
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing
from itertools import repeat
from pathlib import Path
from threading import Thread

sys.path.append(str(Path(__file__).parents[1] / "tests" / "support"))

from metrics_server import MetricsServer
from sidecar import Sidecar, running_sidecar

from aepo.application.pipeline.advise.fleet_status import HISTORY_ROWS
from aepo.application.pipeline.incidents.wording import iso_time

GROUPS, PARTITIONS, SCRAPE = 1000, 12, 15
PAST_SCRAPES, TIMED_SCRAPES, FUTURE_SCRAPES = HISTORY_ROWS + 1, 4, 200
FLAGS = ("--site", "example", "--max-wait", "30s")
READINGS, GROUPS_AT_ONCE, READINGS_IN_A_LIFE = 1_000_000, 200, 300


def _cpu_seconds(pid: int) -> float:
    fields = Path(f"/proc/{pid}/stat").read_text().rpartition(")")[2].split()
    return (int(fields[11]) + int(fields[12])) / 100


def _megabytes(pid: int, field: str) -> float:
    status = Path(f"/proc/{pid}/status").read_text()
    return int(status.partition(f"{field}:")[2].split()[0]) * 1024 / 1e6


def totals(group: int, scrape: int) -> tuple[int, int]:
    """The end offset and the lag. One group in ten builds and drains a backlog over and over."""
    end = 1_000_000 + 600 * scrape + (group * 31 + scrape * 17) % 40
    backlog = 2400 * (1 - math.cos((scrape + group) / 6)) if group % 10 == 0 else 0
    return end, round(backlog) + 24 + (group + scrape * 7) % 24


def _exporter_samples(first: int):
    times = range(first, first + SCRAPE * (PAST_SCRAPES + FUTURE_SCRAPES), SCRAPE)
    for group in range(GROUPS):
        counts = [totals(group, scrape) for scrape in range(len(times))]
        lags = [lag // PARTITIONS for _, lag in counts]
        offsets = [end // PARTITIONS - lag // PARTITIONS for end, lag in counts]
        own = f'consumergroup="group-{group}",instance="exporter:9308",job="kafka"'
        yield from zip(repeat(f"kafka_consumergroup_members{{{own}}}"), repeat(4), times)
        for partition in range(PARTITIONS):
            labels = f'{{{own},partition="{partition}",topic="topic-{group}"}}'
            yield from zip(repeat(f"kafka_consumergroup_lag{labels}"), lags, times)
            yield from zip(repeat(f"kafka_consumergroup_current_offset{labels}"), offsets, times)


def _stopped_at(when: int) -> str:
    """The last line of an earlier run, from which the next one catches up."""
    series, stamp = {"consumergroup": "group-0"}, iso_time(when)
    line = {"id": "", "time": stamp, "series": series, "incident": None, "version": 1}
    return json.dumps(line, separators=(",", ":")) + "\n"


def _scrapes(sidecar: Sidecar) -> Iterator[int]:
    """How many scrapes have their lines, each time that grows. /metrics is read each time."""
    lines = scrapes = 0
    with sidecar.out.open("rb") as out:
        while True:
            assert sidecar.process.poll() is None, sidecar.log()
            if fresh := out.read().count(b"\n"):
                lines += fresh
            elif lines // GROUPS > scrapes:
                assert "aepo_pipeline_lag" in sidecar.get("metrics").text
                yield (scrapes := lines // GROUPS)
            time.sleep(0.1)


def groups() -> None:
    """Prometheus is loaded ahead of time. Catching up on its last hour fills every group's history,
    and it is then read live, as the clock reaches each scrape."""
    first = (int(time.time()) // SCRAPE - PAST_SCRAPES) * SCRAPE - 1
    with tempfile.TemporaryDirectory() as folder:
        work = Path(folder)
        (work / "advice.jsonl").write_text(_stopped_at(first))
        with (
            closing(MetricsServer("prometheus", work, _exporter_samples(first))) as server,
            running_sidecar(work, server.url, "--mapping", "kafka-exporter", *FLAGS) as sidecar,
        ):
            pid, live = sidecar.process.pid, list[tuple[int, float]]()
            print(
                "| Scrapes read | Behind by | Memory | Peak so far | CPU |\n|---|---|---|---|---|"
            )
            shown = 0
            for scrapes in _scrapes(sidecar):
                behind = int(time.time() - first) // SCRAPE + 1 - scrapes
                memory, peak = _megabytes(pid, "VmRSS"), _megabytes(pid, "VmHWM")
                cpu = _cpu_seconds(pid)
                if behind <= 1 or live:
                    live.append((scrapes, cpu))
                if live or scrapes >= shown + 20:
                    shown, cells = scrapes, f"{memory:.0f} MB | {peak:.0f} MB | {cpu:.0f} s"
                    print(f"| {scrapes} | {behind} | {cells} |", flush=True)
                if live and scrapes >= live[0][0] + TIMED_SCRAPES:
                    break
                assert scrapes < PAST_SCRAPES + FUTURE_SCRAPES, "it never caught up"
            each = (cpu - live[0][1]) / (scrapes - live[0][0])
            standings = sidecar.get("groups").json()["groups"]
            advised = sum(line["status"] == "ok" for line in standings)
            history = sidecar.get(f"group?key={standings[0]['key']}").json()["history"]["time"]
    print("\n| Groups advised | History kept | CPU a scrape | Share of a core | Peak memory |")
    print("|---|---|---|---|---|")
    print(f"| {advised:,} | {len(history)} | {each:.2f} s | {each / SCRAPE:.1%} | {peak:.0f} MB |")


def _send_rows(pipe, readings: int) -> None:
    with pipe:
        pipe.write(b"time,group,end_offset,lag,members\n")
        for scrape in range(readings // GROUPS_AT_ONCE + 50):
            for seat in range(GROUPS_AT_ONCE):
                life = (scrape + seat * READINGS_IN_A_LIFE // GROUPS_AT_ONCE) // READINGS_IN_A_LIFE
                end, lag = totals(seat, scrape)
                pipe.write(
                    f"{1_700_000_000 + SCRAPE * scrape},g{seat}-{life},{end},{lag},4\n".encode()
                )


def soak(readings: int = READINGS) -> None:
    """Each reading is a line of advice. Every group goes after a while, and a new one comes."""
    command = [sys.executable, "-m", "aepo", "shadow", "-", *FLAGS]
    print("| Readings | Groups so far | Memory | CPU |\n|---|---|---|---|")
    with subprocess.Popen(command, stdin=subprocess.PIPE, stdout=subprocess.PIPE) as process:
        Thread(target=_send_rows, args=(process.stdin, readings), daemon=True).start()
        seen = set()
        for count, line in enumerate(process.stdout, 1):
            seen.add(line.partition(b"@")[0])
            if count % (readings // 10) == 0 and count <= readings:
                memory, cpu = _megabytes(process.pid, "VmRSS"), _cpu_seconds(process.pid)
                print(f"| {count:,} | {len(seen):,} | {memory:.0f} MB | {cpu:.0f} s |", flush=True)
