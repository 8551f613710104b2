"""The commands, by audience. A new one is a module with `add_flags` and `run`, and a line here.

`run` takes one dataclass, whose fields are filled from the flags of the same names.
"""

from typing import NamedTuple


class Command(NamedTuple):
    module: str
    """Under `aepo.entrypoints.cli`."""
    job: str
    flags: str = ""
    """The function in `parsing` that adds its flags, if its own module is slow to import."""


FOR_OPERATORS = {
    "scan": Command("pipeline.scan", "Rank every group: at risk, wasteful, and why it broke"),
    "backtest": Command("pipeline.backtest", "Replay a recording under other runbooks or policies"),
    "fit": Command("pipeline.fit", "Fit a model of your pipeline to its recordings"),
    "tune": Command("pipeline.tune", "Find the cheapest numbers for your runbook"),
    "record": Command("pipeline.record", "Record consumer groups' offsets from the brokers"),
    "check": Command(
        "pipeline.check", "Fail a pull request whose autoscalers or alerts fall short"
    ),
    "shadow": Command(
        "shadow", "Advise on live telemetry, without ever acting", "shadow_flags:add"
    ),
}
FOR_RESEARCHERS = {
    "train": Command(
        "train", "Train an agent, grade it and plot its progress", "research_flags:train"
    ),
    "evaluate": Command(
        "evaluate", "Score policies on the same episodes", "research_flags:evaluate"
    ),
    "infer": Command(
        "infer", "Let a language model play through the server", "research_flags:infer"
    ),
    "dataset": Command(
        "dataset", "Write a policy's episodes for TRL or Minari", "research_flags:dataset"
    ),
    "sweep": Command(
        "sweep", "Train on many seeds and settings, here or on Ray", "research_flags:sweep"
    ),
    "exploits": Command(
        "exploits",
        "Search for policies that score well without doing the job",
        "research_flags:exploits",
    ),
    "scenario": Command(
        "scenario", "Print a task as a scenario file to start from", "research_flags:scenario"
    ),
    "report": Command(
        "report", "Report on recorded episodes of on call, or show one", "research_flags:report"
    ),
    "replay": Command(
        "replay",
        "Re-run an audit trail, and confirm it or name the first difference",
        "research_flags:replay",
    ),
}
FOR_BOTH = {
    "serve": Command(
        "serve",
        "Serve the web console, and every environment over HTTP and MCP",
        "serving_flags:add_serve_flags",
    ),
}

AUDIENCES = {
    "If you run Kafka consumers (start with `aepo scan example`)": FOR_OPERATORS,
    "If you train or grade agents (start with `aepo evaluate --policy heuristic`)": FOR_RESEARCHERS,
    "For both": FOR_BOTH,
}
COMMANDS = FOR_OPERATORS | FOR_RESEARCHERS | FOR_BOTH
