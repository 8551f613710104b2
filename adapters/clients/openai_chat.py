"""The chat model port, on the OpenAI SDK with its retries and timeouts."""

import json
import re
from collections.abc import Callable, Mapping, Sequence
from itertools import starmap
from typing import Any, NoReturn

import openai

from aepo.application.research.policies.language import (
    BAD_RESPONSE,
    RATE_LIMITED,
    UNREACHABLE,
    NoReplyError,
    Reply,
    RequestedCall,
    Turn,
)
from aepo.domain.errors import AepoError

_HOPELESS = {
    401: "did not accept the key: check HF_TOKEN or OPENAI_API_KEY",
    402: "wants payment: the account is out of credit",
    403: "does not let this key use that model",
    404: "knows no such model or path: check MODEL_NAME and API_BASE_URL",
}
_BAD_REQUEST = (400, 405, 422)
_UNSUPPORTED = re.compile(
    "unsupported|not support|unrecogni[sz]ed|unknown|not (permitted|allowed)|deprecated", re.I
)
# What to send when a server refuses a parameter, as reasoning models do. None leaves it out.
_INSTEAD = {
    "max_tokens": "max_completion_tokens",
    "max_completion_tokens": None,
    "temperature": None,
}
_LONGEST_DETAIL = 300


def _count(usage: object, name: str) -> int | None:
    """Not every server counts tokens."""
    count = getattr(usage, name, None)
    return count if type(count) is int else None


def _text(given: str) -> str:
    return given.encode(errors="replace").decode()


def _requested(place: int, call: Any) -> RequestedCall:
    """Some servers leave out the id, or send the arguments already parsed."""
    given = call.function.arguments or ""
    arguments = given if isinstance(given, str) else json.dumps(given)
    return RequestedCall(*map(_text, (call.id or f"call_{place}", call.function.name, arguments)))


class OpenAiChat:
    def __init__(
        self,
        base_url: str,
        model: str,
        key: str | None,
        warn: Callable[[str], None],
        *,
        timeout: float,
        retries: int,
        max_tokens: int | None,
        temperature: float | None,
        tools: Sequence[Mapping[str, Any]] = (),
    ) -> None:
        # The SDK insists on a key, and a local server ignores it.
        self._client = openai.OpenAI(base_url=base_url, api_key=key or "none", max_retries=retries)
        self._key, self._warn, self._timeout = key, warn, timeout
        given = {"model": model, "max_tokens": max_tokens, "temperature": temperature}
        # Replaced and never changed, since several threads send it.
        self._settings: Mapping[str, Any] = {k: v for k, v in given.items() if v is not None}
        self._tools: Mapping[str, Any] = {"tools": tools} if tools else {}
        self._explained: set[str] = set()
        self._has_answered = False

    def reply(self, conversation: Sequence[Turn], seconds_left: float) -> Reply:
        messages: list[Any] = [turn.message() for turn in conversation]
        sent = self._settings
        try:
            completion = self._client.chat.completions.create(
                messages=messages, timeout=min(self._timeout, seconds_left), **self._tools, **sent
            )
        except openai.APITimeoutError as error:
            self._fail("timeout", error)
        except openai.APIConnectionError as error:
            self._fail(UNREACHABLE, error.__cause__ or error)
        except openai.APIStatusError as error:
            if self._adapted(sent, error):
                return self.reply(conversation, seconds_left)
            self._refused(error)
        except ValueError as error:
            self._fail(BAD_RESPONSE, error)
        self._has_answered = True
        return self._reply_in(completion, sent)

    def _adapted(self, sent: Mapping[str, Any], error: openai.APIStatusError) -> bool:
        """Whether the server named a parameter that it doesn't take, which is now not sent."""
        refused = next((name for name in _INSTEAD if name in sent and name in str(error)), None)
        if not (refused and error.status_code in _BAD_REQUEST and _UNSUPPORTED.search(str(error))):
            return False
        settings = dict(sent)
        value = settings.pop(refused)
        if instead := _INSTEAD[refused]:
            settings[instead] = value
        else:
            self._explain(refused, f"the model takes no {refused} of {value}, so its own is used")
        self._settings = settings
        return True

    def _refused(self, error: openai.APIStatusError) -> NoReturn:
        status = error.status_code
        problem = _HOPELESS.get(402 if error.code == "insufficient_quota" else status)
        # Once it has answered, a refusal is about one conversation, such as its length.
        if status in _BAD_REQUEST and not self._has_answered:
            problem = "refused the first request"
        if problem:
            reason = self._quoted(error.body or error)
            raise AepoError(f"the model's server ({status}) {problem}. It said: {reason}") from None
        self._fail(RATE_LIMITED if status == 429 else f"http_{status}", error)

    def _reply_in(self, completion: Any, sent: Mapping[str, Any]) -> Reply:
        # The SDK passes on whatever a 200 held, such as a proxy's login page.
        try:
            choice = completion.choices[0]
            content = choice.message.content or ""
            if isinstance(content, list):
                content = "".join(part["text"] for part in content if part["type"] == "text")
            text = _text(content)
            calls = tuple(starmap(_requested, enumerate(choice.message.tool_calls or ())))
        except (AttributeError, LookupError, TypeError):
            self._fail(BAD_RESPONSE, "the reply is not a chat completion")
        if cut_off := choice.finish_reason == "length":
            self._explain(
                "length", "a reply was cut off: a higher --max-tokens would let it finish"
            )
        named = completion.model if isinstance(completion.model, str) else None
        return Reply(
            text,
            cut_off,
            _count(completion.usage, "prompt_tokens"),
            _count(completion.usage, "completion_tokens"),
            {**sent, "model": named and _text(named)},
            calls,
        )

    def _fail(self, reason: str, cause: object) -> NoReturn:
        self._explain(reason, f"a model call failed ({reason}): {self._quoted(cause)}")
        raise NoReplyError(reason)

    def _explain(self, topic: str, warning: str) -> None:
        if topic not in self._explained:
            self._explained.add(topic)
            self._warn(warning)

    def _quoted(self, cause: object) -> str:
        detail = str(cause.get("message", cause) if isinstance(cause, dict) else cause)
        return repr((detail.replace(self._key, "[key]") if self._key else detail)[:_LONGEST_DETAIL])
