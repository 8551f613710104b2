"""Asks for three pods, and turns all traffic away, once 200 messages have come."""

import csv
import json
import sys

for row in csv.DictReader(sys.stdin):
    produced = sum(int(value) for name, value in row.items() if name.startswith("kafka_topic"))
    advice = {"consumers": 3, "admit": 0} if produced > 200 else None
    print(json.dumps({"advice": advice}), flush=True)
