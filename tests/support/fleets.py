"""Invented fleets: as an export, and as a scan's result."""

import csv
import io

import numpy as np

from aepo.application.pipeline.scan.results import Advice, Chart, GroupScan, ScanResult, Status

START, SPEED, PARTITIONS = 1_790_000_000, 50, 4
MARKUP = '<img src=x onerror=alert(1)>"'


def names_of(count):
    return [MARKUP, "payments_switch_" * 6, *(f"group-{it}" for it in range(2, count))][:count]


def fleet_export(count, rows=60):
    """Of each three groups, one falls behind in a sale, one has pods to spare, and one is idle."""
    out = csv.writer(text := io.StringIO())
    columns = "time consumergroup partition end_offset committed_offset members busy"
    out.writerow(columns.split())
    for number, name in enumerate(names_of(count)):
        members, usual, sale = [(2, 60, 170), (4, 20, 30), (0, 0, 0)][number % 3]
        end = done = 1000.0
        for row in range(rows):
            end += 15 * (sale if 12 <= row < 26 else usual) * (1 + number % 7 / 50)
            handled = min(end - done, 15 * SPEED * members)
            done += handled
            busy = round(handled / (15 * SPEED * members), 3) if members else ""
            when = START + 15 * row
            out.writerow([when, name, "", "", "", members, busy])
            offsets = int(end / PARTITIONS), int(done / PARTITIONS)
            out.writerows([when, name, it, *offsets, "", ""] for it in range(PARTITIONS))
    return text.getvalue().encode()


def scanned_fleet(count):
    """Noisy charts, which are the largest. The third group could not be read."""
    noise, times = np.random.default_rng(1).uniform(1, 90, (4, 120)), START + 15.0 * np.arange(120)
    noise[2, 50:60] = np.nan
    groups = [
        GroupScan(
            source="fleet.csv",
            series={"consumergroup": name},
            status=Status.OVER_PROVISIONED if number else Status.AT_RISK,
            reason=f"It is the reason for {name}.",
            max_wait_s=60,
            longest_wait_s=12 if number else 190,
            consumers=8,
            partitions=12,
            consumer_speed=250,
            speed_from="busy" if number else "lower-bound",
            headroom=2.5,
            advice=Advice(5, 12) if number else Advice(16, 24, 90),
            intervals={"consumer_speed": (220, 290)},
            chart=Chart(times, *noise),
        )
        for number, name in enumerate(names_of(count))
    ]
    unread = {"status": Status.UNKNOWN, "reason": "It has no offsets.", "max_wait_s": 60}
    groups[2:3] = [GroupScan(source="fleet.csv", series=it.series, **unread) for it in groups[2:3]]
    return ScanResult.of(groups, 1.0)
