"""Scans a day of a fleet from a real Prometheus, beside a bare loop that fetches and decodes it.

    python benchmarks/scan_speed.py [--groups 200] [--hours 24] [--data FOLDER]

It takes a tenth of the groups, and then all. Memory is the peak of all the command's processes.
"""

import argparse
import json
import socket
import subprocess
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from tempfile import TemporaryDirectory, TemporaryFile

import httpx2
import numpy as np

from aepo.domain.pipeline.monitoring.exporter_names import KAFKA_EXPORTER, LISTENER_SECONDS

PARTITIONS, STEP, START = 12, 15, 1_790_000_100
METRICS = (KAFKA_EXPORTER.lag, KAFKA_EXPORTER.committed, KAFKA_EXPORTER.members)
SPEED = 50
_ROWS_AT_ONCE = 120
_SAMPLE = np.dtype([("head", "S3"), ("value", "<f8"), ("tag", "u1"), ("time", "u1", 6)])


def _varint(number: int) -> bytes:
    shifts = range(0, max(number.bit_length(), 1), 7)
    return bytes((number >> it) & 127 | 128 * (it != shifts[-1]) for it in shifts)


def _field(number: int, content: bytes) -> bytes:
    return bytes([number << 3 | 2]) + _varint(len(content)) + content


def _remote_write(url: str, times: range, series: list[tuple[dict[str, str], np.ndarray]]) -> None:
    """By hand, since a backfill's text would take minutes to write and to parse."""
    samples = np.zeros(len(times), _SAMPLE)
    samples["head"], samples["tag"] = b"\x12\x10\x09", 0x10
    samples["time"] = [list(_varint(1000 * it)) for it in times]
    body = bytearray()
    for labels, values in series:
        samples["value"] = values
        pairs = (_field(1, k.encode()) + _field(2, v.encode()) for k, v in sorted(labels.items()))
        body += _field(1, b"".join(_field(1, it) for it in pairs) + samples.tobytes())
    # Snappy's form for a block that isn't compressed.
    block = _varint(len(body)) + b"\xfc" + (len(body) - 1).to_bytes(4, "little") + body
    httpx2.post(f"{url}/api/v1/write", content=block, timeout=600).raise_for_status()


def load(url: str, groups: int, rows: int) -> None:
    dice, ends = np.random.default_rng(0), np.full((groups, PARTITIONS, 1), 1e6)
    for first in range(0, rows, _ROWS_AT_ONCE):
        times = range(START + STEP * first, START + STEP * min(first + _ROWS_AT_ONCE, rows), STEP)
        daily = 75 + 40 * np.sin(np.array(times) * 2 * np.pi / 86_400)
        ends = ends[..., -1:] + dice.poisson(daily, (groups, PARTITIONS, len(times))).cumsum(2)
        lags, series = dice.integers(0, 25, ends.shape), []
        for group in range(groups):
            named = {"consumergroup": f"group-{group:04}"}
            series.append((named | {"__name__": METRICS[2]}, np.full(len(times), 4)))
            for pod, own in enumerate(np.split(ends[group], 4)):
                timer = {"__name__": LISTENER_SECONDS, "application": named["consumergroup"]}
                series.append((timer | {"pod": str(pod)}, own.sum(axis=0) / SPEED))
            for at in range(PARTITIONS):
                labels = named | {"topic": f"topic-{group}", "partition": str(at)}
                lag = lags[group, at]
                series.append((labels | {"__name__": METRICS[0]}, lag))
                series.append((labels | {"__name__": METRICS[1]}, ends[group, at] - lag))
        _remote_write(url, times, series)


@contextmanager
def prometheus(folder: Path) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as free:
        address = f"127.0.0.1:{free.getsockname()[1]}"
    (folder / "config.yml").write_text("scrape_configs: []\n")
    flags = ["--config.file=config.yml", "--storage.tsdb.path=data"]
    flags += [f"--web.listen-address={address}", "--web.enable-remote-write-receiver"]
    with subprocess.Popen(["prometheus", *flags], cwd=folder, stderr=subprocess.DEVNULL) as server:
        try:
            while server.poll() is None:
                with suppress(httpx2.TransportError):
                    if httpx2.get(f"http://{address}/-/ready").is_success:
                        break
                time.sleep(0.2)
            yield f"http://{address}"
        finally:
            server.terminate()


def bare_loop(url: str, groups: list[str], rows: int) -> int:
    values, span = 0, {"start": START, "end": START + STEP * (rows - 1), "step": STEP}
    with httpx2.Client(base_url=url, timeout=600) as client:
        selectors = [f'{it}{{{{consumergroup="{{}}"}}}}' for it in METRICS]
        selectors.append(LISTENER_SECONDS + '{{application="{}"}}')
        for query in (it.format(group) for group in groups for it in selectors):
            reply = client.post("/api/v1/query_range", data={"query": query, **span})
            values += sum(len(it["values"]) for it in json.loads(reply.content)["data"]["result"])
    return values // (2 * PARTITIONS + 5)


def _megabytes(pid: int) -> float:
    """Of a process and its children, with the pages that they share counted once."""
    with suppress(OSError, IndexError):
        own = Path(f"/proc/{pid}/smaps_rollup").read_text().split("Pss:")[1].split()[0]
        children = Path(f"/proc/{pid}/task/{pid}/children").read_text().split()
        return int(own) / 1024 + sum(_megabytes(int(it)) for it in children)
    return 0.0


def scan(url: str, groups: list[str], rows: int) -> float:
    """Its peak memory."""
    span = [f"--start={START}", f"--end={START + STEP * (rows - 1)}"]
    command = [Path(sys.executable).with_name("aepo"), "scan", url, *span, "--json"]
    most = 0.0
    with TemporaryFile() as out:
        with subprocess.Popen(
            [*command, *(f"--group={it}" for it in groups)], stdout=out
        ) as process:
            while process.poll() is None:
                most = max(most, _megabytes(process.pid))
                time.sleep(0.2)
        out.seek(0)
        if (sized := sum(bool(it["advice"]) for it in json.load(out)["groups"])) != len(groups):
            raise SystemExit(f"only {sized:,} of {len(groups):,} groups were sized")
    return most


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--groups", type=int, default=200)
    parser.add_argument("--hours", type=float, default=24)
    parser.add_argument("--data", type=Path, help="keeps the server's data for another run")
    given = parser.parse_args()
    rows, names = round(given.hours * 3600 / STEP), [f"group-{it:04}" for it in range(given.groups)]
    with TemporaryDirectory() as temporary:
        (folder := given.data or Path(temporary)).mkdir(exist_ok=True)
        is_loaded = (folder / "data").exists()
        with prometheus(folder) as url:
            if not is_loaded:
                load(url, given.groups, rows)
            for groups in (names[: len(names) // 10], names):
                began = time.perf_counter()
                if bare_loop(url, groups, rows) != len(groups) * rows:
                    raise SystemExit("the server lacks some of the rows")
                bare = time.perf_counter() - began
                megabytes = scan(url, groups, rows)
                seconds = time.perf_counter() - began - bare
                print(
                    f"{len(groups):,} groups: {seconds:.1f} s, {seconds / bare:.2f} times the bare"
                    f" loop's {bare:.1f} s, in {megabytes:,.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
