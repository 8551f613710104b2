"""Holds the recorded and the live wait against the one that the consumers themselves measured.

    python benchmarks/recorded_waits.py FOLDER...

Each RUN.csv that has a RUN.truth.csv, with a column wait_s, counts. A run's longest wait must be
within 10% or one scrape of the truth. The baseline is the wait that the group's totals give.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
import structlog

from aepo.adapters.sources.files import stream_settings_of
from aepo.adapters.sources.opening import follow_samples, mapping_of, read_histories
from aepo.application.recordings.request import ReadRequest
from aepo.application.recordings.stream.assembler import Assembler
from aepo.application.recordings.waits import waits_of_totals

WAYS = ("recorded", "live", "totals")


def longest_waits(path: Path) -> tuple[float, list[float]]:
    """The seconds between scrapes, and the longest wait in each of the ways."""
    (history,) = read_histories(request := ReadRequest([path]))
    assembler = Assembler(stream_settings_of(mapping_of(request), None, in_time_order=True))
    with follow_samples(request, structlog.get_logger()) as source:
        live = [it.wait or 0.0 for batch in source.batches() for _, it in assembler.take(batch, 0)]
    totals = waits_of_totals(history.times, history.produced, history.lag, history.partitions)
    return float(np.median(np.diff(history.times))), [history.waits.max(), max(live), totals.max()]


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folders", nargs="+", type=Path)
    truths = sorted(it for each in parser.parse_args().folders for it in each.glob("*.truth.csv"))
    if not truths:
        parser.error("there is no RUN.truth.csv")
    print(f"{'run':28}" + "".join(f"{it:>10}" for it in ("truth", *WAYS)))
    errors, within = [], []
    for path in truths:
        run = path.name.removesuffix(".truth.csv")
        truth = max(float(row["wait_s"]) for row in csv.DictReader(path.read_text().splitlines()))
        scrape, waits = longest_waits(path.with_name(f"{run}.csv"))
        errors.append(np.abs(np.subtract(waits, truth)))
        within.append(errors[-1] <= max(0.1 * truth, scrape))
        print(f"{run:28}" + "".join(f"{it:10.0f}" for it in (truth, *waits)))
    for way, own, kept in zip(WAYS, np.transpose(errors), np.transpose(within), strict=True):
        print(
            f"{way}: {kept.sum()} of {len(kept)} within 10% or one scrape; off by a median of"
            f" {np.median(own):.0f} s, and at most {own.max():.0f} s"
        )
    return int(not np.array(within)[:, :2].all())


if __name__ == "__main__":
    raise SystemExit(main())
