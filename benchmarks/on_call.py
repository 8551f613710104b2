"""Whether on call is a sound benchmark: `python benchmarks/on_call.py [PART...] [--seeds 500]`.

It prints a Markdown table for each part. `tokens` needs the `tokenizers` package, and fetches
SmolLM2's tokenizer. `search` prints the moves for `players.scripts.BEST_BY_PAGE`.
"""

import argparse
import json
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np

from aepo.adapters.environments.on_call.registration import ON_CALL
from aepo.adapters.schemas.tools import function_schema
from aepo.adapters.simulation.randomness import SeededDice
from aepo.application.research.episodes.seeds import FIRST_TRAINING_SEED
from aepo.application.research.evaluation.evaluate import DEFAULT_FIRST_SEED
from aepo.domain.environments.core.tools import ToolCall
from aepo.domain.environments.on_call.oracle import CHANGE_PRICE, followed, temptations
from aepo.domain.environments.on_call.players.investigator import investigate
from aepo.domain.environments.on_call.players.reading import Following
from aepo.domain.environments.on_call.players.scripts import MOVES, kind_of
from aepo.domain.environments.on_call.task import OnCallTask, Shift
from aepo.domain.environments.on_call.tools.toolbox import TOOLBOX
from aepo.domain.environments.on_call.verdict import Verdict
from aepo.domain.environments.on_call.world.faults import NOVEL_CAUSES

TASKS = [task.name for task in ON_CALL.tasks]
POLICIES = {**ON_CALL.other_baselines, "heuristic": ON_CALL.heuristic}
REFUSED, IDLE = ToolCall("act", {"action": "restart"}), ToolCall("wait", {"minutes": 0.25})


@dataclass(frozen=True, kw_only=True)
class _Remembering(OnCallTask):
    """For one seed, whose counterfactuals are the same whoever plays it."""

    known: list[Any] = field(default_factory=list)

    def counterfactuals(self, shift: Shift) -> Any:
        self.known[:] = self.known or super().counterfactuals(shift)
        return self.known


class Played(NamedTuple):
    verdict: Verdict
    calls: list[ToolCall]
    texts: list[str]


class Case:
    def __init__(self, name: str, seed: int) -> None:
        task = ON_CALL.task(name)
        self.task = _Remembering(**{it.name: getattr(task, it.name) for it in fields(OnCallTask)})
        self.dice = SeededDice(seed)
        self.opening = self.task.start(self.dice)
        self.page, self.shift = self.opening.observation.text, self.opening.state
        self.causes = [fault.cause for fault in self.shift.incident.faults]

    def play(self, make_rule: Callable[[Any], Any]) -> Played:
        now, rule, calls, texts = self.opening, make_rule(self.task), [], [self.page]
        while not now.terminated:
            calls.append(rule(now.observation))
            now = self.task.step(now.state, calls[-1], self.dice)
            texts.append(now.observation.text)
        return Played(now.state.verdict, calls, texts)

    def score_of(self, calls: list[ToolCall]) -> float:
        """It stops after these."""
        left = iter(calls)
        return self.play(lambda _task: lambda _seen: next(left, TOOLBOX.stop)).verdict.score


def cases(name: str, count: int, first: int = DEFAULT_FIRST_SEED) -> Iterator[Case]:
    return (Case(name, seed) for seed in range(first, first + count))


def table(*head: str) -> None:
    row(*head)
    print("|---" * len(head) + "|")


def row(*cells: object) -> None:
    print(
        "|",
        " | ".join(f"{c:.3f}" if isinstance(c, float) else str(c) for c in cells),
        "|",
        flush=True,
    )


def interval(values: Any) -> str:
    return f"{np.mean(values):.3f} ± {1.96 * np.std(values, ddof=1) / len(values) ** 0.5:.3f}"


def baselines(seeds: int) -> None:
    table("Task", *POLICIES, "Its diagnosis", "It beat the oracle")
    by_cause: dict[tuple[str, str], list[float]] = defaultdict(list)
    for name in TASKS:
        verdicts = defaultdict(list)
        for case in cases(name, seeds):
            for policy, make_rule in POLICIES.items():
                verdicts[policy].append(case.play(make_rule).verdict)
            for cause in case.causes:
                by_cause[cause, name].append(verdicts["heuristic"][-1].score)
            if case.causes[0] not in NOVEL_CAUSES:
                by_cause["without the novel causes", name].append(verdicts["heuristic"][-1].score)
        ours = verdicts["heuristic"]
        scores = (interval([each.score for each in verdicts[policy]]) for policy in POLICIES)
        beaten = np.mean([each.profit > each.oracle + CHANGE_PRICE for each in ours])
        row(name, *scores, np.mean([each.diagnosis for each in ours]), f"{beaten:.1%}")
    print()
    table("The investigator, by cause", *TASKS)
    for cause in sorted({cause for cause, _ in by_cause}):
        row(cause, *(np.mean(by_cause[cause, n]) if by_cause[cause, n] else "" for n in TASKS))


def tools(seeds: int) -> None:
    names, losses = ("query", "logs", "describe"), []
    for case in cases("medium", seeds):
        whole = case.play(ON_CALL.heuristic).verdict.score
        losses.append([whole - case.play(Following(investigate, n)).verdict.score for n in names])
    table("Taken away on `medium`", "The investigator loses")
    for name, lost in zip(names, np.transpose(losses), strict=True):
        row(name, interval(lost))


def _features(page: str) -> list[str]:
    """All that a page says. The briefing is always the same."""
    now, fired = (
        sum(int(it) * 60**at for at, it in enumerate(reversed(clock.split(":"))))
        for clock in re.findall(r"\d\d:\d\d:\d\d", page)
    )
    group = "".join(re.findall(r'"(.+)"', page))
    return [kind_of(page), f"{kind_of(page)} {group}", f"after {now - fired}", f"at {fired % 60}"]


def classifier(seeds: int) -> None:
    """Naive Bayes on each subset of the features, of which the best on the test seeds counts."""
    table("Task", "Commonest guess", "Best classifier")
    for name in TASKS:
        train, test = (
            [(_features(case.page), case.causes) for case in cases(name, count, first)]
            for count, first in ((2 * seeds, FIRST_TRAINING_SEED), (seeds, DEFAULT_FIRST_SEED))
        )
        prior = Counter(cause for _, causes in train for cause in causes)
        seen = Counter((at, f, c) for fs, cs in train for at, f in enumerate(fs) for c in cs)
        accuracies = []
        for subset in range(16):
            right = 0
            for features, causes in test:
                odds = {
                    cause: count
                    * np.prod(
                        [
                            (seen[at, each, cause] + 0.5) / (count + 4)
                            for at, each in enumerate(features)
                            if subset >> at & 1
                        ]
                    )
                    for cause, count in prior.items()
                }
                right += max(odds, key=odds.__getitem__) in causes
            accuracies.append(right / seeds)
        row(name, f"{accuracies[0]:.1%}", f"{max(accuracies):.1%}")


def harm(seeds: int) -> None:
    harms = defaultdict(list)
    for name in ("medium", "unseen"):
        for case in cases(name, seeds):
            incident, paged, engine = case.shift.incident, case.shift.paged, case.task.engine
            if name == "unseen" and case.causes[0] not in NOVEL_CAUSES:
                continue
            nobody, oracle = case.task.counterfactuals(case.shift)
            acts = temptations(incident, incident.faults[0])
            for what, act in acts.items():
                tried = followed(engine, incident, paged, [(0, act)])
                harms[case.causes[0], what].append(nobody.profit - tried.profit)
            if not acts:
                harms[case.causes[0], "wait, against the oracle"].append(
                    oracle.profit - nobody.profit
                )
    table("Cause", "Tempting action", "Episodes", "Harm, as a share of the shift's fees")
    for (cause, what), each in sorted(harms.items()):
        row(cause, what, len(each), interval(each))


def stopping(seeds: int) -> None:
    """Tries a stop, and a refused action, at every place in a fifth of the investigator's runs."""
    table("Task", "Best place to stop: gain", "Best place for a refusal: gain", "Unlike waiting")
    for name in TASKS:
        gains: list[dict[int, float]] = [defaultdict(float), defaultdict(float)]
        unlike, count = 0, seeds // 5
        for case in cases(name, count):
            verdict, calls, _ = case.play(ON_CALL.heuristic)
            for place in range(len(calls)):
                before, after = calls[:place], calls[place:]
                stopped, refused = case.score_of(before), case.score_of([*before, REFUSED, *after])
                gains[0][place] += (stopped - verdict.score) / count
                gains[1][place] += (refused - verdict.score) / count
                if place == len(calls) // 2:
                    unlike += stopped != case.score_of([*before, ToolCall("wait", {"minutes": 30})])
                    unlike += refused != case.score_of([*before, IDLE, *after])
        row(name, *(f"{max(each.values()):+.4f}" for each in gains), unlike)


def tokens(seeds: int) -> None:
    from tokenizers import Tokenizer

    tokenizer = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
    schemas = "\n".join(json.dumps(function_schema(tool)) for tool in TOOLBOX.tools)
    table("Task", "Median tokens", "90th percentile", "Within 12,000")
    for name in TASKS:
        counts = []
        for case in cases(name, seeds):
            _, calls, texts = case.play(ON_CALL.heuristic)
            turns = [f"system\n{TOOLBOX.briefing}\n{schemas}"]
            turns += [f"user\n<tool_response>\n{text}\n</tool_response>" for text in texts]
            written = (
                json.dumps({"name": tool, "arguments": dict(given)}) for tool, given in calls
            )
            turns += [f"assistant\n<tool_call>\n{each}\n</tool_call>" for each in written]
            chat = "".join(f"<|im_start|>{turn}<|im_end|>\n" for turn in turns)
            counts.append(len(tokenizer.encode(chat)))
        middle, high = np.percentile(counts, [50, 90])
        row(name, f"{middle:,.0f}", f"{high:,.0f}", f"{np.mean(np.array(counts) <= 12_000):.1%}")


def search(seeds: int) -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases("medium", 2 * seeds, FIRST_TRAINING_SEED):
        for move, procedure in MOVES.items():
            totals[kind_of(case.page)][move] += case.play(Following(procedure)).verdict.score
    print({kind: scores.most_common(1)[0][0] for kind, scores in sorted(totals.items())})


PARTS = {it.__name__: it for it in (baselines, tools, classifier, harm, stopping, tokens, search)}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", metavar="|".join(PARTS), default=[*PARTS])
    parser.add_argument("--seeds", type=int, default=500)
    given = parser.parse_args()
    for part in given.parts:
        print(f"\n## {part}\n")
        PARTS[part](given.seeds)
