"""A topic's messages as rows, whether it is followed or read whole."""

from collections import Counter
from collections.abc import Iterable
from typing import Any

import numpy as np

from aepo.adapters.sources.tables.records import NOT_JSON, Records, parse_record
from aepo.adapters.sources.tables.rows import Rows
from aepo.application.arrays import Floats

TOMBSTONE = "no value (tombstones)"
BINARY = "Avro or Protobuf, which can't be read (send JSON)"
# Schema Registry puts a zero and a four-byte schema id before the message.
_REGISTRY_MARK, _REGISTRY_BYTES = b"\0", 5
_BINARY_MARKS = (_REGISTRY_MARK, b"Obj\x01", b"\xc3\x01")  # Or an Avro file, or object.


def rows_of(messages: Iterable[Any], topic: str) -> Rows:
    kept, records = [], []
    skipped: Counter[str] = Counter()
    for message in messages:
        if (value := message.value()) is None:
            skipped[TOMBSTONE] += 1
            continue
        record = parse_record(value[_REGISTRY_BYTES:] if value[:1] == _REGISTRY_MARK else value)
        if record is None:
            skipped[BINARY if value.startswith(_BINARY_MARKS) else NOT_JSON] += 1
        else:
            kept.append(message)
            records.append(record)

    def sent_at() -> Floats:
        milliseconds = np.array([message.timestamp()[1] for message in kept], np.float64)
        return np.where((milliseconds > 0) & (milliseconds < 1e13), milliseconds / 1000, np.nan)

    ids = [f"{topic}:{message.partition()}:{message.offset()}" for message in kept]
    keys = [message.key() for message in kept]
    names = {key: key.decode(errors="backslashreplace") for key in set(keys) if key is not None}
    return Rows(ids, Records(records), skipped, list(map(names.get, keys)), sent_at)
