"""Exports as people save them, read with no mapping: the right values, or a question."""

from datetime import datetime, timedelta
from pathlib import Path
from zoneinfo import ZoneInfo

import pytest

from aepo.adapters.environments.rail.telemetry.mapping import TelemetryMapping
from aepo.adapters.environments.rail.telemetry.tables import read_recording
from aepo.adapters.environments.rail.telemetry.vocabulary import VOCABULARY
from aepo.adapters.sources.files import PipedSamples, read_table
from aepo.adapters.sources.histories import mapped_histories
from aepo.adapters.sources.mappings.known_names import choose_mapping
from aepo.application.diagnostics import DiagnosedError

ROWS, START = 40, datetime(2026, 11, 27, 9)
PEAK = 720
STORED = Path(__file__).parents[2] / "stored"


def lag(row):
    return 120 * (row % 7)


def rate(row):
    return 60 + 25 * (row % 3) + 5 * (row == 1)


def offset(row):
    return 15 * sum(map(rate, range(1, row + 1)))


def third(row):
    return lag(row) // 3


def pods(row):
    return 3 + row // 20


def clock(row):
    return START + timedelta(seconds=15 * row)


def export(columns, when=clock):
    lines = [",".join(f'"{name}"' for name in ("Time", *columns))]
    for row in range(ROWS):
        lines.append(",".join(str(cell(row)) for cell in (when, *columns.values())))
    return "\n".join([*lines, ""])


def read(files, mapping=None):
    files = {"a.csv": files} if isinstance(files, str) else files
    chosen = choose_mapping(mapping)
    recorded = [read_table([text.encode()], name, chosen) for name, text in files.items()]
    (history,) = mapped_histories(recorded, chosen)
    return history


def figures(history):
    return history.lag.max(), pytest.approx(history.produced[-1]), history.consumers.mean()


def refusal(files, mapping=None):
    with pytest.raises(DiagnosedError) as caught:
        read(files, mapping)
    return caught.value.diagnostic


def codes(history):
    return [it.code for it in history.diagnostics]


@pytest.fixture
def saved(tmp_path):
    def save(text):
        (tmp_path / "mapping.toml").write_text(text)
        return tmp_path / "mapping.toml"

    return save


RIGHT = (PEAK, offset(ROWS - 1), 3.5)
REST = {"Messages in /s": rate, "Pods": pods}


@pytest.mark.parametrize(
    ("name", "cell"),
    [
        ("Messages in per minute", lambda row: 60 * rate(row)),
        ("Produced (msg/min)", lambda row: 60 * rate(row) if row else ""),
        ("incoming_rpm", lambda row: 60 * rate(row)),
        ("Messages in per hour", lambda row: 3600 * rate(row)),
        ("Messages in per 5 minutes", lambda row: 300 * rate(row)),
        ("MessagesInPerSec OneMinuteRate", rate),
        ("sum(rate(kafka_topic_partition_current_offset[1m]))", rate),
        ("increase(produced[1m])", lambda row: 60 * rate(row)),
        ("increase(produced[$__interval])", lambda row: 15 * rate(row)),
        ("Incoming", lambda row: f"{0.06 * rate(row):.2f} K c/m"),
        ("Incoming", lambda row: f"{rate(row)} rec/s"),
        ("Incoming per minute", lambda row: f"{0.06 * rate(row):.2f} K"),
        ("Produced (k/min)", lambda row: 0.06 * rate(row)),
        ("Incoming", offset),
        ("Latest offset", lambda row: 10**12 + offset(row)),
    ],
)
def test_traffic_is_read_in_its_own_unit(name, cell):
    found = read(export({"Lag": lag, name: cell, "Pods": pods}))
    assert (figures(found), codes(found)) == (RIGHT, ["columns-guessed"])
    assert repr(name) in found.diagnostics[0].message


def test_a_rate_that_names_no_unit_says_what_was_assumed():
    assert "rate-unit-assumed" in codes(read(export({"Lag": lag, "Messages in": rate})))


def test_names_that_need_no_guess_give_no_remark_and_no_question():
    columns = {"lag": lag, "end_offset": offset, "pods a": pods, "pods b": pods, "processed": lag}
    assert codes(read(export(columns))) == ["column-not-read"]


@pytest.mark.parametrize(
    "columns",
    [
        dict.fromkeys("012", third),
        dict.fromkeys(["lag_0", "lag_1", "lag_2"], third),
        dict.fromkeys(["lag a-0", "lag a-1", "lag b-0", "lag b-1"], lambda row: lag(row) // 4),
        {"Lag (thousands)": lambda row: lag(row) / 1000, "Lag per pod": third},
        {"Max lag": third, "Total lag": lag},
        {"Total lag": lag, "lag 3": third, "lag 7": third},
        {"lag p50": third, "lag p99": third, "Backlog": lag},
        {"Max replicas": lambda _: 12, "Desired pods": lambda _: 9, "Lag": lag},
        {"kafka_topic_partition_replicas": lambda _: 3, "Lag bytes": offset, "Backlog": lag},
    ],
)
def test_the_whole_lag_and_the_real_size_are_chosen(columns):
    assert figures(read(export(columns | REST))) == RIGHT


@pytest.mark.parametrize(
    ("name", "cell", "seconds"),
    [("Wait p99 (min)", 2, 120), ("Wait p99", "2 s", 2), ("Wait p99", 2, 0), ("Avg wait s", 2, 0)],
)
def test_a_wait_is_read_only_in_a_unit_that_is_written(name, cell, seconds):
    found = read(export({"Lag": lag, name: lambda _: cell} | REST))
    assert max(0, found.wait[0]) == seconds


@pytest.mark.parametrize("legends", [["Value"], ["payment-workers"], ["0", "1", "2"]])
def test_a_panels_title_says_what_its_legends_hold(legends):
    def panel(cell):
        return export(dict.fromkeys(legends, lambda row: cell(row) // len(legends)))

    files = {
        "Lag by Consumer Group-data-2026-11-27 10_00_00.csv": panel(lag),
        "Message in per minute-data-as-joinbyfield-2026-11-27.csv": panel(lambda at: 60 * rate(at)),
        "Pods-data.csv": export({legends[0]: pods}),
    }
    assert figures(read(files)) == RIGHT


@pytest.mark.parametrize(
    ("columns", "measure"),
    [
        ({"lag orders": lag, "lag audit": third} | REST, "lag"),
        ({"Lag": lag, "Running pods": pods, "Ready pods": third, "Incoming /s": rate}, "consumers"),
        ({"Max lag": lag} | REST, "lag"),
        ({"Lag": lag, "rate(produced[1m]) * 1": rate, "Pods": pods}, "produced"),
    ],
)
def test_a_question_comes_with_the_mapping_that_answers_it(columns, measure, saved):
    question = refusal(export(columns))
    assert question.control == f"measure-{measure}"
    assert figures(read(export(columns), saved(question.message.partition("\n\n")[2]))) == RIGHT


def test_the_stored_mapping_of_version_3():
    files = {
        "Lag-data.csv": export({"0": third, "1": lambda row: 2 * third(row), "Value": pods}),
        "in.csv": export({"Value": lambda row: 60 * rate(row), "0": lag, "refused": lambda _: 10}),
        "c.csv": export({"Running pods": pods}),
    }
    found = read(files, STORED / "mapping-v3.toml")
    assert (figures(found), found.shed[-1], found.partitions) == (RIGHT, 2 * 15 * (ROWS - 1), 2)
    files["Lag-data.csv"] = export({"0": third})
    assert refusal(files, STORED / "mapping-v3.toml").code == "no-listed-column"


def test_a_long_file_is_guessed_by_its_metrics_in_any_order_and_spacing():
    rows = [
        f"{clock(row)},{name.replace(' ', chr(160) if row == 6 else ' ')},{cell(row)}"
        for name, cell in {"Total lag": lag, "Messages in": offset, "Pods": pods}.items()
        for row in sorted(range(ROWS), key=lambda it: it % 3)
    ]
    assert figures(read("\n".join(["Time,Metric,Value", *rows]))) == RIGHT


def test_a_pipe_is_guessed_by_its_header():
    text = export({"Backlog": lag, "increase in produced": lambda row: 15 * rate(row)})
    batches = list(PipedSamples([text.encode()], "stdin", choose_mapping(None)).batches())
    rates = [it[2] for batch in batches for it in batch.values if it[0].measure == "produced"]
    assert rates[1:] == list(map(rate, range(1, ROWS)))
    assert [it.code for batch in batches for it in batch.notes] == ["columns-guessed"]


@pytest.mark.parametrize(
    ("written", "code"),
    [
        (lambda count: f"{123_456_789_012 + count:.5E}", "counts-too-coarse"),
        (lambda count: f"{12.3 + count / 1e6:.1f} Mil", "counts-too-coarse"),
        (lambda count: f"{100 + count / 1e3:.0f} K", "counts-too-coarse"),
        (lambda count: round(12_345_678 + count, -4), "counts-too-coarse"),
        (lambda count: 10**15 + count, "numbers-too-large"),
    ],
)
def test_offsets_that_cannot_be_subtracted_are_refused(written, code):
    assert refusal(export({"lag": lag, "end_offset": lambda at: written(offset(at))})).code == code


def test_an_exponent_with_every_digit_is_no_rounding():
    columns = {"lag": lag, "end_offset": lambda at: f"{10**7 + offset(at):.7e}", "Pods": pods}
    assert figures(read(export(columns))) == RIGHT


@pytest.mark.parametrize(
    ("zone", "utc"),
    [
        ("Europe/Berlin", "2026-10-25T00:55Z"),
        ("Europe/Berlin", "2026-03-29T00:55Z"),
        ("America/New_York", "2026-11-01T05:55Z"),
        ("Australia/Sydney", "2026-10-03T15:55Z"),
    ],
)
def test_a_change_of_the_clocks_is_named_until_the_zone_is_given(zone, utc, saved):
    def local(row):
        moment = datetime.fromisoformat(utc) + timedelta(seconds=15 * row)
        return moment.astimezone(ZoneInfo(zone)).replace(tzinfo=None)

    text = export({"kafka_lag": lag} | REST, local)
    assert refusal(text).figures["zone"] == zone
    assert figures(read(text, saved(f'version = 2\ntimezone = "{zone}"'))) == RIGHT
    with pytest.raises(DiagnosedError, match="clocks changed"):
        read_recording([text.encode()], "a.csv", TelemetryMapping(vocabulary=VOCABULARY))


def test_an_hours_gap_on_another_day_is_only_a_gap():
    text = export({"Lag": lag} | REST, lambda row: clock(row + 240 * (row > 20)))
    assert len(read(text).times) == ROWS


@pytest.mark.parametrize(
    ("when", "lost"),
    [
        (lambda row: f"{clock(row):%d.%m.%Y %H:%M}", "seconds"),
        (lambda row: f"{clock(row):%d.%m.%Y}", "time of day"),
        (lambda row: f"{1_790_000_000_000 + 15_000 * row:.5E}", "last digits"),
    ],
)
def test_times_that_lost_their_end_say_so(when, lost):
    assert refusal(export({"Lag": lag} | REST, when)).figures["lost"] == lost
