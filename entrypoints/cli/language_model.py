"""The `llm` policy, as the environment variables and flags describe it."""

from typing import Any
from urllib.parse import urlsplit

from aepo.adapters.schemas.briefing import briefing_of
from aepo.adapters.schemas.tools import function_schema
from aepo.application.research.episodes.environment import Environment
from aepo.application.research.policies.language import Audible, LanguagePolicy
from aepo.application.research.policies.tool_calls import ToolCallingPolicy
from aepo.domain.errors import InvalidInputError
from aepo.entrypoints.cli import variables
from aepo.entrypoints.cli.output import warn
from aepo.entrypoints.cli.settings import (
    ModelSettings,
)
from aepo.entrypoints.wiring import CoreContainer

DEFAULT_API = "https://router.huggingface.co/v1"
MODEL_AT_DEFAULT_API = "meta-llama/Llama-3.1-8B-Instruct"
MODEL_ELSEWHERE = "mistral-nemo:latest"  # As Ollama names it.


def model_name() -> str:
    at_default = variables.address("API_BASE_URL", DEFAULT_API) == DEFAULT_API
    return variables.text("MODEL_NAME") or (MODEL_AT_DEFAULT_API if at_default else MODEL_ELSEWHERE)


def model_settings(flags: ModelSettings) -> dict[str, Any]:
    """What a record says of the model. An address may hold a secret anywhere but in its host."""
    return {
        "model": model_name(),
        "host": urlsplit(variables.address("API_BASE_URL", DEFAULT_API)).hostname,
        "temperature": flags.temperature,
        "max_tokens": flags.max_tokens,
        "timeout": flags.timeout,
        "budget": flags.budget,
    }


def _key_for(base_url: str) -> str | None:
    key = variables.secret("HF_TOKEN")
    if base_url != DEFAULT_API:
        return key or variables.secret("OPENAI_API_KEY")
    # A key that happens to be set for OpenAI must not be sent to someone else by default.
    if key is None:
        raise InvalidInputError(
            "no model to ask: set HF_TOKEN, or API_BASE_URL for another OpenAI-compatible server"
        )
    return key


def language_policy(
    container: CoreContainer, environment: Environment, flags: ModelSettings
) -> Audible:
    from aepo.adapters.clients.openai_chat import OpenAiChat

    base_url, toolbox = variables.address("API_BASE_URL", DEFAULT_API), environment.toolbox
    model = OpenAiChat(
        base_url,
        model_name(),
        _key_for(base_url),
        warn,
        timeout=flags.timeout,
        retries=flags.retries,
        max_tokens=flags.max_tokens,
        temperature=flags.temperature,
        tools=[function_schema(tool) for tool in toolbox.tools] if toolbox else (),
    )
    if toolbox:
        return ToolCallingPolicy(model, toolbox, container.clock(), flags.budget)
    # Random, so that a model which fails can't borrow the heuristic's score.
    fallback = container.policies().resolve("random", environment)
    briefing = briefing_of(environment)
    return LanguagePolicy(model, briefing, fallback, container.clock(), flags.budget)
