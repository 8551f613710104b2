"""The remote session port: a private session on an `aepo serve`."""

from collections.abc import Iterator, Mapping
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from typing import Any

import httpx2

from aepo.application.research.evaluation.infer import RemoteStep
from aepo.domain.environments.core.task import AnyTask
from aepo.domain.errors import AepoError

_TIMEOUT_SECONDS = 60.0
_NOT_OURS = "SPACE_URL does not answer as an aepo server with this environment"


def _post(client: httpx2.Client, path: str, body: Mapping[str, Any], *fields: str) -> list[Any]:
    try:
        response = client.post(path, json=body)
    except httpx2.HTTPError as error:
        raise AepoError(
            f"cannot reach the server at {client.base_url.netloc.decode()} ({error}):"
            " start `aepo serve`, or set SPACE_URL"
        ) from None
    if response.status_code == httpx2.codes.UNAUTHORIZED:
        raise AepoError("the server needs its token: set AEPO_TOKEN")
    try:
        document = response.json()
        if response.is_success:
            return [document[field] for field in fields]
        refusal = f"the server refused {path} ({document['code']}): {document['detail']}"
    except (ValueError, LookupError, TypeError):
        refusal = f"{_NOT_OURS} (status {response.status_code})"
    raise AepoError(refusal)


@dataclass(frozen=True)
class HttpSession:
    client: httpx2.Client

    def reset(self, task: AnyTask, seed: int) -> RemoteStep:
        return self._play("/reset", {"task": task.name, "seed": seed, "options": task.options()})

    def step(self, action: Mapping[str, Any]) -> RemoteStep:
        return self._play("/step", {"action": action})

    def _play(self, path: str, body: Mapping[str, Any]) -> RemoteStep:
        observation, reward, done, score = _post(self.client, path, body, *RemoteStep._fields)
        return RemoteStep(observation, reward or 0.0, done, score)


@contextmanager
def remote_session(url: str, env: str, token: str | None) -> Iterator[HttpSession]:
    with httpx2.Client(
        base_url=f"{url.rstrip('/')}/envs/{env}",
        headers={"Authorization": f"Bearer {token}"} if token else None,
        timeout=_TIMEOUT_SECONDS,
    ) as client:
        (client.headers["X-Session-Id"],) = _post(client, "/sessions", {}, "session_id")
        try:
            yield HttpSession(client)
        finally:
            with suppress(httpx2.HTTPError):  # It would expire anyway.
                client.delete("/sessions", timeout=2.0)
