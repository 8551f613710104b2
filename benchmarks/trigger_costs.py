"""What a backtest of a day costs under a PromQL trigger, as a ratio to a kafka trigger's cost."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path

from pipeline_speed import DAY, history
from timing import compare

from aepo.adapters import example
from aepo.adapters.manifests.loader import Given, load_texts
from aepo.adapters.storage.site_file import read_sites
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.entrypoints.pipeline.container import pipeline_container

LAG = 'kafka_consumergroup_lag{consumergroup="switch"}'
RATE = "sum(rate(kafka_topic_partition_current_offset[5m]))"
QUERIES = (f"sum({LAG})", f"sum(avg_over_time({LAG}[5m]))", f"sum({LAG}) + 10 * {RATE}")
ROUNDS = 5


def main() -> None:
    kafka = example.RUNBOOKS[0].read_text("utf-8")
    request = BacktestRequest([history(DAY)], sites=read_sites(example.SITE), max_wait=60.0)

    def backtest(text: str) -> object:
        (file,) = load_texts([(Given(Path("keda.yaml")), text)])[0].playable()
        return pipeline_container().backtest()(replace(request, runbooks=[file.named]))

    for query in QUERIES:
        text = kafka[: kafka.index("type: kafka")]
        text += f"type: prometheus\n      metadata: {{threshold: '200', query: '{query}'}}"
        ours, theirs, ratio = compare(
            partial(backtest, text), partial(backtest, kafka), time.process_time, ROUNDS
        )
        print(f"{1 / ratio:.2f} times ({ours:.2f} s against {theirs:.2f} s): {query}")


if __name__ == "__main__":
    main()
