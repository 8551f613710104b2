"""The facts of the `aepo` command: its flags, and the keys of what it prints and writes."""

import json
import re
import shutil
from pathlib import Path

from .facts import Facts
from .running import attempt, json_lines, printed, reported

STORED = Path(__file__).parents[1] / "stored"
# The stored checkpoint and sweep are found by their settings, so these lines never change.
TINY_PPO = ["--agent", "ppo", "--task", "easy", "--episodes", "5", "--set", "batch=64", "width=4"]
TRAIN = ["train", *TINY_PPO, "rounds=12", "--seed", "1"]
SWEEP = ["sweep", *TINY_PPO, "rounds=2", "--seeds", "1", "2", "--workers", "1", "--out", "sweep"]
SHADOW = ["--mapping", STORED / "mapping-v1.toml", "--policy", "heuristic"]
TELEMETRY = STORED / "telemetry-for-mapping-v1.csv"

_VALUES = {"N": "1", "SECONDS": "1", "NAME=VALUE": "name=1", "N,N,N,N,N,N": "0,1,0,0,0,2"}
_VALUES |= {"ENV": "rail", "TASK": "easy", "P": "heuristic", "TIME": "2h", "LENGTH": "15s"}
_VALUES |= {"MB": "100", "URL": "http://127.0.0.1", "FACTOR": "1"}


def flags_in(help_text):
    """Each flag, with the placeholder that follows it."""
    return dict(re.findall(r"^  (?:-\w, )?(--[\w-]+)((?: \S+)*)", help_text, re.MULTILINE))


def _uses(flag, placeholder):
    """Ways to give a flag, such as `--seeds 1 1`."""
    if not placeholder:
        return [flag]
    first = placeholder.split()[0]
    if first.startswith("{"):
        return [f"{flag} {choice}" for choice in first.strip("{}").split(",")]
    value = _VALUES.get(first.strip("[]"), "x")
    if first.startswith("["):
        return [flag, f"{flag} {value}"]
    return [f"{flag} {value} {value}" if "..." in placeholder else f"{flag} {value}"]


def uses_of_flags():
    """For each command, a way to give each of its flags."""
    uses = {}
    for command in re.findall(r"^    (\w+)", printed("--help"), re.MULTILINE):
        flags = flags_in(printed(command, "--help"))
        del flags["--help"]
        uses[command] = [use for flag in flags.items() for use in _uses(*flag)]
    return uses


def resumed_training():
    """Finishes the stored checkpoint's run in `resumed`, under the working directory."""
    shutil.copytree(STORED / "checkpoint-v1", "resumed")
    return reported(*TRAIN, "--resume", "--out", "resumed")


def exploits_facts():
    facts = Facts()
    facts.add_keys("exploits", reported("exploits", "--task", "easy", "--episodes", 2))
    return facts


def pipeline_facts():
    """The pipeline's commands on the shipped example. They write to the working directory."""
    facts, site = Facts(), ["example", "--site", "example"]
    facts.add_keys("fit", reported("fit", "example", "--out", "site.toml"))
    facts.add_keys("backtest --site", reported("backtest", *site, "--max-wait", "20s"))
    tune = ["tune", *site, "--runbook", "example/keda.yaml"]
    facts.add_keys("tune", reported(*tune, "--max-wait", "45s", "--out", "tuned.yaml"))
    _, unmet, _ = attempt(*tune, "--max-wait", "1s", "--out", "unmet.yaml", "--json")
    facts.add_keys("tune, unmet", json.loads(unmet))
    facts.add_keys("shadow --site", json_lines(printed("shadow", *site, "--json")))
    return facts


def output_facts(resumed, environments):
    """Runs the quick commands that have `--json`, where `resumed_training` was called."""
    facts, few = Facts(), ["--task", "easy", "--episodes", 2]
    facts.add_keys("train --agent ppo", resumed)
    facts.add_keys("train", reported("train", *few, "--set", "rounds=2", "batch=8"))
    for folder in ("resumed", "results"):
        facts.add(f"{folder}/", *(file.name for file in Path(folder).iterdir()))
        metrics = json.loads(Path(folder, "metrics.json").read_text())
        facts.add_keys(f"{folder}/metrics.json", metrics)
    for env, task in environments.items():
        chosen = ["--env", env, "--task", task, "--episodes", 2, "--policy", "random", "heuristic"]
        facts.add_keys(f"evaluate --env {env}", reported("evaluate", *chosen))
    audited = ["--policy", "heuristic", "--veto", "--option", "escalation=1", "--audit", "trail"]
    facts.add_keys("evaluate --veto --option", reported("evaluate", *few, *audited))
    for event in json_lines(Path("trail").read_text()):
        facts.add_keys(f"--audit {event['event']}", event)
    facts.add_keys("replay", reported("replay", STORED / "trail-v1.jsonl"))
    facts.add_keys("shadow", json_lines(printed("shadow", "example", "--json")))
    shutil.copytree(STORED / "sweep-v1", "sweep")
    facts.add_keys("sweep", reported(*SWEEP))
    facts.add("sweep/", *(file.name for file in Path("sweep").iterdir()))
    return facts
