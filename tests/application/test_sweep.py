import pytest

from aepo.application.research.training.sweep import Sweep, TrainingRun, grid
from aepo.domain.errors import InvalidInputError

BASE = TrainingRun("rail", None, {}, "q", {}, 0, 10)
RUNS = grid(BASE, {"rounds": ["1", "2", "2"]}, [1, 2])


class Store(dict):
    def place(self, run):
        return f"{run.label}/{run.seed}"

    def finished(self, run):
        return self.get(self.place(run))

    def keep(self, run, files):
        scores = {"random": 0.0, "trained": run.seed / 10}
        results = [{"task": "easy", "policy": name, "score": s} for name, s in scores.items()]
        self[self.place(run)] = {"results": results}


class Workers:
    def __init__(self, *outcomes):
        self.outcomes = outcomes

    def carry_out(self, runs):
        self.asked = runs
        for run, outcome in zip(runs, self.outcomes, strict=True):
            if outcome is KeyboardInterrupt:
                raise outcome
            yield run, outcome


def test_finished_runs_survive_and_failed_ones_are_reported_not_averaged():
    store = Store()
    with pytest.raises(KeyboardInterrupt):
        Sweep(Workers({}, {}, KeyboardInterrupt, {}), store)(RUNS, print)
    workers = Workers({}, "out of memory")
    summary = Sweep(workers, store)(RUNS, print)
    assert workers.asked == RUNS[2:]
    assert [each["score"] for each in summary["results"]] == pytest.approx([0.15, 0.1])
    assert summary["failures"] == [{"settings": "rounds=2", "seed": 2, "error": "out of memory"}]


def test_an_absurd_grid_is_refused_before_it_is_built():
    with pytest.raises(InvalidInputError, match="1,000,000,000,000 runs"):
        grid(BASE, dict.fromkeys("abcdef", tuple(map(str, range(100)))), [0])
