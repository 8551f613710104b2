"""Episodes as chat transcripts with tool calls, in the words that `aepo.TrlEnv` shows a model."""

import json
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from aepo.adapters.rl.trl_env import ACT, opening_text, shown_text
from aepo.adapters.schemas.briefing import briefing_of
from aepo.adapters.schemas.tools import function_schema
from aepo.adapters.storage.atomic import replacing
from aepo.application.research.demonstrations import Demonstration
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.evaluation.passing import episode_passes

FORMAT, VERSION = "aepo-dataset", 1
PROMPT = "Play this episode to its end."


def _call(environment: Environment, action: Any) -> dict[str, Any]:
    if environment.toolbox:
        return {"name": action.tool, "arguments": dict(action.arguments)}
    return {"name": ACT.name, "arguments": {"action": briefing_of(environment).write(action)}}


def _messages(environment: Environment, played: Demonstration) -> list[dict[str, Any]]:
    opening, *later = played.moments
    messages: list[dict[str, Any]] = [
        {"role": "user", "content": PROMPT + opening_text(environment, opening)}
    ]
    for action, moment in zip(played.actions, later, strict=True):
        call = _call(environment, action)
        calls = [{"type": "function", "function": call}]
        messages += [
            {"role": "assistant", "content": "", "tool_calls": calls},
            {"role": "tool", "name": call["name"], "content": shown_text(environment, moment)},
        ]
    # The last result may give the truth away, and nothing is learned after it.
    return messages[:-1]


def write_transcripts(
    path: Path, environment: Environment, played: Iterable[Demonstration]
) -> None:
    tools = environment.toolbox.tools if environment.toolbox else [ACT]
    # As text, because Arrow would give every tool the others' parameters.
    schemas = json.dumps([function_schema(tool) for tool in tools])
    with replacing(path) as file:
        for each in played:
            last = each.moments[-1]
            row = {
                "format": FORMAT,
                "version": VERSION,
                "env": environment.name,
                "task": last.setting.task.name,
                "seed": last.setting.seed,
                "policy": last.setting.policy,
                "score": last.score,
                "passed": episode_passes(last),
                "messages": _messages(environment, each),
                "tools": schemas,
            }
            file.write(json.dumps(row).encode() + b"\n")
