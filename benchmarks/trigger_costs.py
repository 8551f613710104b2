"""What a backtest of a day costs under a PromQL trigger, as a ratio to a kafka trigger's cost."""

import time
from dataclasses import replace
from functools import partial
from pathlib import Path
from tempfile import TemporaryDirectory

from pipeline_speed import DAY, KEDA, write_recording
from timing import compare

from aepo import pipeline
from aepo.adapters.manifests.loader import Given, load_texts
from aepo.application.pipeline.backtest.request import BacktestRequest
from aepo.entrypoints.pipeline.container import pipeline_container

LAG = 'kafka_consumergroup_lag{consumergroup="payments"}'
RATE = "sum(rate(kafka_topic_partition_current_offset[5m]))"
QUERIES = (f"sum({LAG})", f"sum(avg_over_time({LAG}[5m]))", f"sum({LAG}) + 10 * {RATE}")
ROUNDS = 3


def main() -> None:
    with TemporaryDirectory() as folder:
        (keda := Path(folder, "keda.yaml")).write_text(KEDA)
        write_recording(day := Path(folder, "day.csv"), DAY, keda)
        histories = pipeline.read(day, mapping="kafka-exporter")
    sites = pipeline.fit(histories, start_delay=20).sites
    request = BacktestRequest(histories, sites=sites, max_wait=60.0)

    def backtest(text: str) -> object:
        (file,) = load_texts([(Given(Path("keda.yaml")), text)])[0].playable()
        return pipeline_container().backtest()(replace(request, runbooks=[file.named]))

    for query in QUERIES:
        trigger = f"type: prometheus, metadata: {{threshold: '400', query: '{query}'}}"
        text = f"{KEDA[: KEDA.index('type: kafka')]}{trigger}}}]"
        ours, theirs, ratio = compare(
            partial(backtest, text), partial(backtest, KEDA), time.process_time, ROUNDS
        )
        print(f"{1 / ratio:.2f} times ({ours:.2f} s against {theirs:.2f} s): {query}")


if __name__ == "__main__":
    main()
