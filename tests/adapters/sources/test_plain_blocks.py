"""A wide table's plain lines are parsed at once, and must read as they do cell by cell."""

import numpy as np
import pytest

from aepo import pipeline
from aepo.adapters.sources.tables import text_tables
from aepo.domain.errors import InvalidInputError

NAMES = [f"{it}{{partition={at}}}" for it in ("end_offset", "committed_offset") for at in range(9)]


def table(stamp=str):
    ends = np.random.default_rng(0).poisson(40, (700, 9)).cumsum(axis=0) + 100
    return [
        [stamp(1_790_000_000 + 15 * row), *map(str, [*end, *(end - 7), 3])]
        for row, end in enumerate(ends)
    ]


def read(path):
    try:
        (history,) = pipeline.read(path)
    except InvalidInputError as error:
        return str(error)
    return history.times, history.ends, history.commits, [it.message for it in history.diagnostics]


@pytest.mark.parametrize("stamp", [str, lambda it: str(np.datetime64(it, "s")) + "Z"])
@pytest.mark.parametrize(
    ("column", "cell"),
    [
        (1, None),
        (3, ""),
        (19, ""),
        (3, "NaN"),
        (3, "-1"),
        (3, "oops"),
        (3, '"20,107"'),
        (3, "1,2"),
        (3, "2.0107e4"),
        (0, ""),
        (0, "1 May"),
        (0, "time"),
    ],
)
def test_a_late_cell_of_any_kind_reads_the_same(tmp_path, monkeypatch, stamp, column, cell):
    rows = table(stamp)
    rows[500][column] = rows[500][column] if cell is None else cell
    path = tmp_path / "wide.csv"
    path.write_text("\n".join(map(",".join, [["time", *NAMES, "members"], *rows])))
    plain_columns, blocks = text_tables.plain_columns, []

    def counted(*given):
        blocks.append(plain_columns(*given))
        return blocks[-1]

    monkeypatch.setattr(text_tables, "_BATCH_CELLS", 1)
    monkeypatch.setattr(text_tables, "plain_columns", counted)
    at_once = read(path)
    monkeypatch.setattr(text_tables, "plain_columns", lambda *_: None)
    np.testing.assert_equal(at_once, read(path))
    assert blocks[0]
    assert cell is not None or len(at_once[0]) == 700
