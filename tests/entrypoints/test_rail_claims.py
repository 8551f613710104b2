"""The rail's advice speaks in the user's units, and claims only what the data shows."""

import io
import json
from pathlib import Path

import pytest

HEURISTIC = ("--policy", "heuristic")


def given(rows, mapping='stale_after = "15m"', *, spacing=30, columns=("kafka_lag",)):
    """A row that is None is left out, and a cell that is None is blank."""
    lines = [",".join(("time", *columns))]
    for at, row in enumerate(rows):
        if row is not None:
            cells = row if isinstance(row, tuple) else (row,)
            texts = ["" if cell is None else str(cell) for cell in cells]
            lines.append(",".join([str(1_772_600_400 + at * spacing), *texts]))
    Path("in.csv").write_text("\n".join(lines))
    Path("m.toml").write_text(mapping)
    return "in.csv", "--mapping", "m.toml"


@pytest.fixture
def large_site(aepo_cli):
    mapping = 'timezone = "Asia/Kolkata"\nsignals.kafka_lag = { from = "lag", critical = 9000000 }'
    return given([6_300_001, 12_345_678, 900_000], mapping, columns=("lag",))


def test_advice_is_in_the_users_units_and_zone(aepo_cli, large_site):
    run = aepo_cli("shadow", *large_site, *HEURISTIC)
    first, second, _ = map(json.loads, run.out.splitlines())
    assert (first["raw_signals"]["kafka_lag"], first["raw_signals"]["risk_score"]) == (
        6300001,
        None,
    )
    assert first["raw_predicted_lag"] == pytest.approx(first["predicted_lag"] * 2250, abs=120)
    assert "(risk_score is assumed)" in first["reasons"][0]
    assert "lag 6,300,001 is 70% of the crash line" in first["reasons"][1]
    assert "with lag 675,000 lower" in first["reasons"][1]
    assert second["warnings"] == [
        "kafka_lag is 12,345,678, outside the range that the policy was trained on (0 to 9,000,000)"
    ]
    assert 'against 9,152,971 for "no change"' in run.err


def test_a_terminal_shows_the_users_numbers_and_none_that_is_assumed(large_site, monkeypatch):
    from aepo.entrypoints.cli.main import main

    monkeypatch.setattr("sys.stdout", screen := io.StringIO())
    monkeypatch.setattr(screen, "isatty", lambda: True)
    assert main(["shadow", *large_site, *HEURISTIC]) == 0
    assert "2026-03-04 10:30:00 IST  lag 6,300,001 " in screen.getvalue()
    assert "  p99 " not in screen.getvalue()


@pytest.mark.parametrize(("scale", "warnings"), [("", 1), ("critical = 9000000", 0)])
def test_a_scale_that_was_never_set_is_warned_of(aepo_cli, scale, warnings):
    source = given([0, 2_000_000, 10], f'[signals.kafka_lag]\nfrom = "kafka_lag"\n{scale}')
    run = aepo_cli("shadow", *source, *HEURISTIC)
    assert (run.out + run.err).count("scale was never set") == warnings


@pytest.mark.parametrize(
    ("rows", "spacing", "words"),
    [([1, 2], 1800, "further apart than"), ([1], 30, "two usable"), ([1, 2], 30, "over 1 step.")],
)
def test_the_lag_model_is_compared_or_the_summary_says_why_not(aepo_cli, rows, spacing, words):
    assert words in aepo_cli("shadow", *given(rows, spacing=spacing), *HEURISTIC).err
