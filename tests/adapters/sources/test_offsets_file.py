"""The brokers' readings as a file and as a stream. entrypoints/kafka has the real broker."""

import csv
from contextlib import closing

import pytest

from aepo import pipeline
from aepo.adapters.sources.kafka.group_samples import GroupSamples
from aepo.adapters.sources.mappings.known_names import choose_mapping
from aepo.adapters.storage.offsets_file import OffsetsFiles
from aepo.application.brokers.ports import BrokerReading, Group
from aepo.application.recordings.stream.assembler import Assembler, StreamSettings
from aepo.domain.errors import InvalidInputError

PARTS = [("pay", 0), ("pay", 1)]


def reading(number, names=("switch",)):
    ends = dict.fromkeys(PARTS, 5000 + 100 * number)
    commits = dict.fromkeys(PARTS, 4990 + 100 * number)
    ages = {} if number else {PARTS[1]: 123.5}
    groups = [Group(name, commits, 2, "classic", "range", ages=ages) for name in names]
    return BrokerReading(1_790_000_000.25 + 15 * number, ends, groups)


def written(path, readings, names=("switch",), **limits):
    with closing(OffsetsFiles(path, **limits)) as files:
        for number in range(readings):
            files.write(reading(number, names))
    return files.paths


def test_a_file_that_is_cut_anywhere_in_its_last_reading_gives_no_wrong_row(tmp_path):
    whole = written(tmp_path / "whole.csv", 6)[0].read_bytes()
    start = len(written(tmp_path / "before.csv", 5)[0].read_bytes())
    for end in range(start, len(whole) + 1, 3):
        (path := tmp_path / "cut.csv").write_bytes(whole[:end])
        (history,) = pipeline.read(path)
        assert (set(history.lag), len(history.times) >= 5) == ({20}, True), whole[:end]
        assert (history.waits[0], history.assignor, history.protocol) == (123.5, "range", "classic")


@pytest.mark.parametrize(("is_whole", "lag"), [(True, 10), (False, 20)])
def test_a_stream_lets_a_deleted_partition_go_but_waits_for_one_with_no_leader(is_whole, lag):
    stream, assembler = GroupSamples(None, choose_mapping(None), 15), Assembler(StreamSettings())
    readings = [reading(number) for number in range(5)]
    for it in readings[3:]:
        it.groups[0] = it.groups[0]._replace(is_whole=is_whole)
        del it.groups[0].commits[PARTS[0]]
    first, *_, last = (
        each for it in readings for _, each in assembler.take(stream.samples_of(it), 0)
    )
    assert (first.wait, first.consumers, first.protocol) == (123.5, 2, "classic")
    assert (last.lag, last.silent_s == 0) == (lag, is_whole)


def test_names_stay_text_in_a_spreadsheet_and_apart_when_read(tmp_path):
    plain = ["=1+1", "+a", "-a", "@a", 'a,"b";c', "naïve 支付", "a b"]
    names = [*plain, "a  b", " a b", "\t=1", "a\n=1", "\x1b[2J", "x" * 300 + "1", "x" * 300 + "2"]
    (path,) = written(tmp_path / "rec.csv", 3, names)
    lines = path.read_text(encoding="utf-8").splitlines()
    assert len(lines) == 1 + 3 * 3 * len(names)
    assert not [cell for row in csv.reader(lines) for cell in row if cell[:1] in set("=+-@\t ")]
    groups = {it.group for it in pipeline.read(path)}
    assert (len(groups), groups >= set(plain)) == (len(names), True), groups


def test_of_two_writers_that_start_together_one_is_refused(tmp_path):
    (path := tmp_path / "rec.csv").touch()  # As mktemp leaves it.
    with closing(OffsetsFiles(path)) as first, closing(OffsetsFiles(path)) as second:
        first.write(reading(0))
        before = path.read_bytes()
        with pytest.raises(InvalidInputError, match="never replaces"):
            second.write(reading(1))
    assert path.read_bytes() == before


def test_the_next_file_begins_before_one_is_too_long_to_read(tmp_path):
    (tmp_path / "rec.2.csv").write_text("an earlier run's")
    paths = written(tmp_path / "rec.csv", 6, most_rows=12)
    assert [it.name for it in paths] == ["rec.csv", "rec.3.csv"]
    assert (tmp_path / "rec.2.csv").read_text() == "an earlier run's"
    assert [len(it.times) for it in pipeline.read(paths)] == [3, 3]


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        ("record kafka://127.0.0.1:0/topic --out new.csv", "with no topic"),
        ("record kafka://me:hunter2@127.0.0.1:0 --out new.csv", "credentials go in --kafka-config"),
        ("record kafka://127.0.0.1:0 --out old.csv", "never replaces a file"),
        ("record kafka://127.0.0.1:0 --out new.csv --for 10s", "--for is shorter than --every"),
        ("record kafka://127.0.0.1:0 --out no/new.csv", "no file in an existing directory"),
        ("fit kafka://127.0.0.1:0", "record them first with `aepo record`"),
        ("shadow kafka://127.0.0.1:0", "`aepo shadow` and --site"),
    ],
)
def test_a_wrong_command_is_refused_before_any_client_is_made(
    aepo_cli, tmp_path, monkeypatch, words, cause
):
    monkeypatch.setattr("aepo.adapters.sources.kafka.admin_process.BrokersProcess._start", None)
    (tmp_path / "old.csv").write_text("earlier")
    code, _, err = aepo_cli(*words.split())
    assert (code, cause in err, "hunter2" in err) == (2, True, False), err
    assert {it.name: it.read_text() for it in tmp_path.iterdir()} == {"old.csv": "earlier"}
