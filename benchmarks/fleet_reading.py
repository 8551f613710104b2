"""Reads a day of a fleet from a real Prometheus, beside a bare loop that fetches and decodes it.

    python benchmarks/fleet_reading.py [--groups 200] [--hours 24] [--data FOLDER]

It reads all the groups, and then a tenth of them, each time in a process of its own.
"""

import argparse
import json
import resource
import socket
import subprocess
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from contextlib import contextmanager, suppress
from multiprocessing import get_context
from pathlib import Path
from tempfile import TemporaryDirectory

import httpx2
import numpy as np

from aepo.adapters.sources.batches import batches_of, read_groups
from aepo.application.recordings.request import ReadRequest
from aepo.domain.pipeline.monitoring.exporter_names import KAFKA_EXPORTER

PARTITIONS, STEP, START = 12, 15, 1_790_000_100
METRICS = (KAFKA_EXPORTER.lag, KAFKA_EXPORTER.committed, KAFKA_EXPORTER.members)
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
        ends = ends[..., -1:] + dice.integers(60, 90, (groups, PARTITIONS, len(times))).cumsum(2)
        lags, series = dice.integers(0, 25, ends.shape), []
        for group in range(groups):
            named = {"consumergroup": f"group-{group:04}"}
            series.append((named | {"__name__": METRICS[2]}, np.full(len(times), 4)))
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
        for query in (f'{it}{{consumergroup="{group}"}}' for group in groups for it in METRICS):
            reply = client.post("/api/v1/query_range", data={"query": query, **span})
            values += sum(len(it["values"]) for it in json.loads(reply.content)["data"]["result"])
    return values // (2 * PARTITIONS + 1)


def ours(url: str, groups: list[str], rows: int) -> int:
    request = ReadRequest([url], None, groups, str(START), str(START + STEP * (rows - 1)))
    each = (read_groups(batch.request).histories for batch in batches_of(request))
    return sum(sum(len(it.waits) for it in histories) for histories in each)


def _timed(read: Callable[..., int], *arguments: object) -> tuple[int, float, float]:
    began = time.perf_counter()
    rows = read(*arguments)
    seconds = time.perf_counter() - began
    return rows, seconds, resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 1024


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
                found = []
                for read in (bare_loop, ours):
                    with ProcessPoolExecutor(1, get_context("spawn")) as process:
                        found.append(process.submit(_timed, read, url, groups, rows).result())
                (fetched, bare, _), (got, seconds, megabytes) = found
                if not fetched == got == len(groups) * rows:
                    raise SystemExit(f"{fetched:,} rows were fetched, and {got:,} were read")
                print(
                    f"{len(groups):,} groups: {seconds:.1f} s, {seconds / bare:.2f} times the bare"
                    f" loop's {bare:.1f} s, in {megabytes:,.0f} MB",
                    flush=True,
                )


if __name__ == "__main__":
    main()
