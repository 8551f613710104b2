"""The flags of the commands that train and grade agents."""

import json
from argparse import ArgumentParser, ArgumentTypeError
from pathlib import Path

from aepo.application.research.evaluation.evaluate import DEFAULT_EPISODES, DEFAULT_FIRST_SEED
from aepo.application.research.evaluation.suite import SUITE_EPISODES
from aepo.entrypoints.cli.parsing.serving_flags import (
    add_infer_flags,
    add_model_flags,
    add_run_flags,
)
from aepo.entrypoints.registry import CATALOG


def _assignment(text: str) -> tuple[str, str]:
    name, equals, value = text.partition("=")
    if not equals:
        raise ArgumentTypeError(f"expected NAME=VALUE, not {text!r}")
    return name.strip().replace("-", "_"), value.strip()


def _add_task(command: ArgumentParser) -> None:
    command.add_argument("--env", help="the environment (default: rail)")
    which = command.add_mutually_exclusive_group()
    which.add_argument("--task", help="one task (default: all of them)")
    which.add_argument("--scenario", metavar="FILE", help="a scenario file, or an example's name")


def _option(text: str) -> tuple[str, object]:
    name, value = _assignment(text)
    try:
        return name, json.loads(value)
    except (ValueError, RecursionError):
        if name in ("site", "recording", "mapping"):  # A file's name needs no quotes.
            return name, value
        raise ArgumentTypeError(f"{name} must be a number, true or false") from None


def _add_options(command: ArgumentParser) -> None:
    command.add_argument(
        "--option",
        type=_option,
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME=VALUE",
        help="change each task, such as budget=300 for the ledger",
    )


def _add_episodes(command: ArgumentParser) -> None:
    command.add_argument(
        "--episodes",
        type=int,
        default=DEFAULT_EPISODES,
        metavar="N",
        help=f"episodes to score each policy on, for each task (default: {DEFAULT_EPISODES})",
    )


def _add_audit(command: ArgumentParser, what: str) -> None:
    command.add_argument("--audit", type=Path, metavar="FILE", help=f"append {what} to this trail")


def _add_json(command: ArgumentParser) -> None:
    command.add_argument("--json", action="store_true", help="print one JSON document")


def _add_learning(command: ArgumentParser, out: str, example: str) -> None:
    _add_task(command)
    _add_options(command)
    command.add_argument(
        "--site", type=Path, metavar="FILE", help="train for this site: from `aepo fit`, or example"
    )
    command.add_argument(
        "--agent",
        choices=list(dict.fromkeys(method.name for each in CATALOG for method in each.learners)),
        help="the learner (default: q on a rail, else ppo)",
    )
    command.add_argument("--device", default="cpu", help="where ppo trains, such as cuda")
    command.add_argument(
        "--set",
        type=_assignment,
        action="extend",
        nargs="+",
        default=[],
        metavar="NAME=VALUE",
        help=f"change the agent's settings, such as {example}",
    )
    _add_episodes(command)
    command.add_argument(
        "--out", type=Path, default=Path(out), metavar="DIR", help="default: %(default)s"
    )


def sweep(command: ArgumentParser) -> None:
    _add_learning(command, "sweep", "rounds=100,200 to try both")
    command.add_argument(
        "--seeds", type=int, nargs="+", default=[0, 1, 2], metavar="N", help="default: 0 1 2"
    )
    where = command.add_mutually_exclusive_group()
    where.add_argument("--workers", type=int, metavar="N", help="processes (default: one a core)")
    where.add_argument(
        "--ray-address", metavar="ADDRESS", help="HOST:PORT, auto, or local to start one"
    )
    _add_json(command)


def train(command: ArgumentParser) -> None:
    _add_learning(command, "results", "rounds=200")
    command.add_argument("--seed", type=int, default=0, metavar="N", help="default: %(default)s")
    command.add_argument(
        "--resume", action="store_true", help="go on from an interrupted ppo run's checkpoint"
    )
    command.add_argument(
        "--tensorboard", type=Path, metavar="DIR", help="also write curves here, as it trains"
    )
    command.add_argument(
        "--recording", metavar="FILE", help="train on windows of it, and grade on its last fifth"
    )
    command.add_argument("--mapping", type=Path, metavar="FILE", help="for --recording")
    _add_audit(command, "the q agent's greedy episodes")
    _add_json(command)


def evaluate(command: ArgumentParser) -> None:
    _add_task(command)
    _add_options(command)
    command.add_argument(
        "--suite",
        action="store_true",
        help=f"play the benchmark's tasks, {SUITE_EPISODES} times each; --env or --task picks some",
    )
    command.add_argument(
        "--policy",
        action="extend",
        nargs="+",
        required=True,
        metavar="P",
        help="random, heuristic, pretrained, llm, constant:N,N,..., a directory, module:callable,"
        " module:model or batch:module:callable; {env} and {task} in a name are filled in",
    )
    command.add_argument(
        "--iqm",
        action="store_true",
        help="the policies are one method's training seeds: give their interquartile mean",
    )
    _add_episodes(command)
    command.add_argument(
        "--seed",
        type=int,
        metavar="N",
        help=f"the first episode's seed (default: {DEFAULT_FIRST_SEED})",
    )
    command.add_argument(
        "--veto",
        nargs="?",
        const="pretrained",
        metavar="DIR",
        help="also score each policy behind a lag model's veto (default: the pretrained one's)",
    )
    _add_audit(command, "every episode")
    add_model_flags(command, concurrent=True)
    add_run_flags(command)
    command.set_defaults(episodes=None)  # Fewer when each step is a call to a model.
    _add_json(command)


def infer(command: ArgumentParser) -> None:
    _add_task(command)
    _add_options(command)
    add_infer_flags(command)
    command.add_argument(
        "--veto",
        nargs="?",
        const="pretrained",
        metavar="DIR",
        help="play behind a lag model's veto (default: the pretrained one's)",
    )
    _add_audit(command, "every episode, with its fallbacks and vetoes,")


def dataset(command: ArgumentParser) -> None:
    _add_task(command)
    _add_options(command)
    add = command.add_argument
    add("--policy", default="heuristic", metavar="P", help="as in evaluate (default: %(default)s)")
    add("--episodes", type=int, default=100, metavar="N", help="of each task (default: 100)")
    add("--seed", type=int, default=0, metavar="N", help="the first training seed (default: 0)")
    add("--min-score", type=float, default=0.0, metavar="N", help="leave out episodes under this")
    add("--format", choices=["chat", "minari"], default="chat", help="default: %(default)s")
    add("--out", type=Path, required=True, metavar="PATH", help="a new file, or Minari's folder")
    add_model_flags(command)
    _add_json(command)


def exploits(command: ArgumentParser) -> None:
    _add_task(command)
    command.add_argument(
        "--policy", metavar="P", help="to compare with (default: pretrained, or else heuristic)"
    )
    command.add_argument(
        "--effort", type=float, default=1.0, metavar="N", help="search N times as long (default: 1)"
    )
    _add_episodes(command)
    _add_json(command)


def scenario(command: ArgumentParser) -> None:
    command.add_argument("verb", choices=["show"])
    command.add_argument(
        "name", nargs="?", metavar="TASK", help="or an example scenario (default: the first task)"
    )
    _add_task(command)


def report(command: ArgumentParser) -> None:
    command.add_argument("file", type=Path, metavar="FILE", help="written with --record or --audit")
    command.add_argument("--out", type=Path, metavar="FILE", help="write the page here, as HTML")
    command.add_argument(
        "--episode", type=int, metavar="N", help="show the Nth, call by call, beside the truth"
    )
    command.add_argument("--name", help="what to call the player, if not as the file does")
    _add_json(command)


def replay(command: ArgumentParser) -> None:
    command.add_argument("trail", type=Path, metavar="FILE", help="written with --audit")
    _add_json(command)
