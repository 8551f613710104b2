"""Whether on call is a sound benchmark: `python benchmarks/on_call.py [--seeds 500]`.

It needs the `tokenizers` package, and fetches SmolLM2's tokenizer. `--search` prints the moves
for `players.scripts.BEST_BY_PAGE` instead.
"""

import argparse
import json
import math
import re
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from dataclasses import dataclass, field, fields
from typing import Any, NamedTuple

import numpy as np
from tokenizers import Tokenizer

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
SCRIPTS = {**ON_CALL.other_baselines, "shotgun": Following(MOVES["shotgun"])}
ABLATED = ("query", "logs", "describe")
SEARCHED_SHARE = 0.05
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


def _features(page: str) -> list[str]:
    """All that a page says. The briefing is always the same."""
    now, fired = (
        sum(int(it) * 60**at for at, it in enumerate(reversed(clock.split(":"))))
        for clock in re.findall(r"\d\d:\d\d:\d\d", page)
    )
    group = "".join(re.findall(r'"(.+)"', page))
    return [kind_of(page), f"{kind_of(page)} {group}", f"after {now - fired}", f"at {fired % 60}"]


def accuracies(train: list[Any], test: list[Any]) -> tuple[float, float]:
    """The commonest guess's, and naive Bayes' on whichever features do best on the test seeds."""
    prior = Counter(cause for _, causes in train for cause in causes)
    seen = Counter((at, f, c) for fs, cs in train for at, f in enumerate(fs) for c in cs)

    def guess(features: list[str], subset: int) -> str:
        used = [(at, each) for at, each in enumerate(features) if subset >> at & 1]
        return max(
            prior,
            key=lambda c: (
                prior[c] * math.prod((seen[at, f, c] + 0.5) / (prior[c] + 4) for at, f in used)
            ),
        )

    right = [np.mean([guess(fs, subset) in causes for fs, causes in test]) for subset in range(16)]
    return right[0], max(right)


def chat_of(played: Played) -> str:
    """In ChatML, with the briefing and the tools' schemas."""
    schemas = "\n".join(json.dumps(function_schema(tool)) for tool in TOOLBOX.tools)
    turns = [f"system\n{TOOLBOX.briefing}\n{schemas}"]
    turns += [f"user\n<tool_response>\n{text}\n</tool_response>" for text in played.texts]
    written = (json.dumps({"name": tool, "arguments": dict(given)}) for tool, given in played.calls)
    turns += [f"assistant\n<tool_call>\n{each}\n</tool_call>" for each in written]
    return "".join(f"<|im_start|>{turn}<|im_end|>\n" for turn in turns)


def harms(case: Case) -> Iterator[tuple[str, float]]:
    incident, (nobody, oracle) = case.shift.incident, case.task.counterfactuals(case.shift)
    acts = temptations(incident, incident.faults[0])
    for what, act in acts.items():
        tried = followed(case.task.engine, incident, case.shift.paged, [(0, act)])
        yield f"{case.causes[0]} {incident.faults[0].kind}: {what}", nobody.profit - tried.profit
    if not acts:
        yield f"{case.causes[0]}: waiting, against the oracle", oracle.profit - nobody.profit


def gains(case: Case, played: Played) -> Iterator[tuple[tuple[str, int], float]]:
    """Of a stop, and of a refused action, at every place. Each must score as waiting does."""
    score, calls = played.verdict.score, played.calls
    for place in range(len(calls)):
        before, after = calls[:place], calls[place:]
        stopped, refused = case.score_of(before), case.score_of([*before, REFUSED, *after])
        yield from ((("stop", place), stopped - score), (("refusal", place), refused - score))
        if place == len(calls) // 2:
            assert stopped == case.score_of([*before, ToolCall("wait", {"minutes": 30})])
            assert refused == case.score_of([*before, IDLE, *after])


def measure(name: str, seeds: int, tokenizer: Tokenizer) -> None:
    found: dict[str, list[float]] = defaultdict(list)
    gained: Counter[tuple[str, int]] = Counter()
    pages, searched = [], math.ceil(SEARCHED_SHARE * seeds)
    for number, case in enumerate(cases(name, seeds)):
        played, novel = case.play(ON_CALL.heuristic), case.causes[0] in NOVEL_CAUSES
        ours = played.verdict
        figures = {f"Score of {n}": case.play(it).verdict.score for n, it in SCRIPTS.items()}
        figures |= {"Score of heuristic": ours.score, "Its diagnosis": ours.diagnosis}
        figures["It beats the oracle"] = ours.profit > ours.oracle + CHANGE_PRICE
        figures |= {f"Its score on {cause}": ours.score for cause in case.causes}
        if not novel:
            figures["Its score without the novel causes"] = ours.score
        for tool in ABLATED if name == "medium" else ():
            without = case.play(Following(investigate, tool)).verdict.score
            figures[f"Its loss without {tool}"] = ours.score - without
        if name == "medium" or novel:
            figures |= {f"Harm, {what}": harm for what, harm in harms(case)}
        figures["tokens"] = len(tokenizer.encode(chat_of(played)).ids)
        for what, figure in figures.items():
            found[what].append(figure)
        for place, gain in gains(case, played) if number < searched else ():
            gained[place] += gain / searched
        pages.append((_features(case.page), case.causes))

    tokens = np.array(found.pop("tokens"))
    table(name, "Episodes", "Mean")
    for what, values in sorted(found.items()):
        row(what, len(values), interval(values))
    row("Tokens: median, 90th percentile", seeds, np.percentile(tokens, [50, 90]).round())
    row("Within 12,000 tokens", seeds, np.mean(tokens <= 12_000))
    for kind in ("stop", "refusal"):
        best = max(gain for (each, _), gain in gained.items() if each == kind)
        row(f"Gain from a {kind}, at the best place", searched, f"{best:+.4f}")
    train = [(_features(it.page), it.causes) for it in cases(name, 2 * seeds, FIRST_TRAINING_SEED)]
    row("The commonest guess, and a classifier", seeds, np.round(accuracies(train, pages), 3))
    print()


def search(seeds: int) -> None:
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for case in cases("medium", 2 * seeds, FIRST_TRAINING_SEED):
        for move, procedure in MOVES.items():
            totals[kind_of(case.page)][move] += case.play(Following(procedure)).verdict.score
    print({kind: scores.most_common(1)[0][0] for kind, scores in sorted(totals.items())})


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--task", nargs="+", choices=TASKS, default=TASKS)
    parser.add_argument("--seeds", type=int, default=500)
    parser.add_argument("--search", action="store_true")
    given = parser.parse_args()
    if given.search:
        search(given.seeds)
    else:
        smol = Tokenizer.from_pretrained("HuggingFaceTB/SmolLM2-135M-Instruct")
        for each in given.task:
            measure(each, given.seeds, smol)
