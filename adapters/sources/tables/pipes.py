"""The rows of a table that is still being written."""

import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from queue import Empty, Queue
from threading import Thread

import numpy as np

from aepo.adapters.sources.tables.rows import Rows
from aepo.adapters.sources.tables.text_tables import Row, Table
from aepo.application.recordings.readings.ports import BATCH_ROWS


def _pump(table: Table, queue: Queue[Row | Exception | None]) -> None:
    try:
        for row in table.rows():
            queue.put(row)
    except Exception as error:
        queue.put(error)
    else:
        queue.put(None)


def arriving_rows(table: Table, most: int = BATCH_ROWS) -> Iterator[tuple[Rows, bool]]:
    """Rows as soon as they come, and whether they are the last.

    A thread waits for them, so that a second of silence gives an empty batch.
    """
    queue: Queue[Row | Exception | None] = Queue(2 * most)
    Thread(target=_pump, args=(table, queue), daemon=True).start()
    while True:
        items = []
        with suppress(Empty):
            items.append(queue.get(timeout=1))
            while len(items) < most:
                items.append(queue.get_nowait())
        rows = [item for item in items if isinstance(item, Row)]
        ended, batch = len(rows) < len(items), table.batch(rows)
        yield batch._replace(arrival_times=partial(np.full, len(batch.ids), time.time())), ended
        if ended:
            if isinstance(items[-1], Exception):
                raise items[-1]
            return
