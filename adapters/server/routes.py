"""One environment's HTTP routes."""

from collections.abc import Callable, Mapping
from functools import cache, partial
from typing import Any

from fastapi import Request, Response, WebSocket
from prometheus_client import CONTENT_TYPE_LATEST, generate_latest

from aepo.adapters.console.pages import for_browsers
from aepo.adapters.schemas.base import Message
from aepo.adapters.server import mcp, models
from aepo.adapters.server.documented import DocumentedApp, Handler
from aepo.adapters.server.jobs.threads import ThreadJob
from aepo.adapters.server.openenv_socket import serve_socket
from aepo.adapters.server.operations import openenv_schemas
from aepo.adapters.server.served import ServedEnvironment
from aepo.adapters.server.wire import (
    SESSION_HEADER,
    InvalidJsonError,
    json_response,
    read_json,
    validated,
)
from aepo.application.research.episodes.operation import Operation


def unchanging(make_document: Callable[[], object]) -> Handler:
    document = cache(make_document)

    async def handler(request: Request) -> Response:
        return json_response(document())

    return handler


def add_operation_route(
    app: DocumentedApp, served: ServedEnvironment, operation: Operation
) -> None:
    async def handler(request: Request) -> Response:
        given = await read_json(request) if request.method == "POST" else {}
        key = request.headers.get(SESSION_HEADER)
        return json_response(
            await served.service.perform(served.environment, operation, key, given)
        )

    app.offer(
        operation.method,
        f"/{operation.name}",
        operation.summary,
        handler,
        operation.reply_model,
        operation.request_model,
        refusals=() if operation.name == "reset" else (409,),
        in_session=True,
    )


def add_episode_routes(app: DocumentedApp, served: ServedEnvironment) -> None:
    async def socket(websocket: WebSocket) -> None:
        await serve_socket(websocket, served)

    for operation in served.operations.values():
        add_operation_route(app, served, operation)
    app.router.add_websocket_route("/ws", socket)


def add_session_routes(app: DocumentedApp, served: ServedEnvironment) -> None:
    pool = served.pool

    async def open_session(request: Request) -> Response:
        validated(Message, await read_json(request))
        return json_response({"session_id": pool.open(), "idle_seconds": pool.idle_seconds})

    async def close_session(request: Request) -> Response:
        key = _session_of(request) or ""
        pool.visit(key)
        pool.close(key)
        return Response(status_code=204)

    async def call(request: Request) -> Response:
        key = _session_of(request)
        pool.visit(key)  # An MCP client takes a 404 as its cue to start a new session.
        try:
            given = await read_json(request)
        except InvalidJsonError as error:
            return json_response(mcp.failure(mcp.PARSE_ERROR, error).document, 400)
        if refusal := mcp.refuse_version(request.headers.get(mcp.VERSION_HEADER), given):
            return json_response(refusal.document, 400)
        document, opened = await mcp.answer(served, given, key)
        if document is None:
            return Response(status_code=202)
        return json_response(document, headers={mcp.SESSION_HEADER: opened} if opened else None)

    summary = "Open a private session"
    app.offer("POST", "/sessions", summary, open_session, models.NewSession, refusals=(429,))
    for path in ("/sessions", "/mcp"):
        app.offer("DELETE", path, "Close the session", close_session, None, in_session=True)
    app.offer(
        "POST",
        "/mcp",
        "Use the operations as MCP tools",
        call,
        models.RpcReply,
        models.RpcRequest,
        in_session=True,
        other_replies={
            "202": {"description": "A notification, which has no reply"},
            "400": {
                "description": "Not JSON, or an unknown revision",
                **app.json_of(models.RpcReply),
            },
        },
    )


def _session_of(request: Request) -> str | None:
    return request.headers.get(mcp.SESSION_HEADER, request.headers.get(SESSION_HEADER))


def _scores(
    env: str, policy: str, task: str | None, episodes: int, seed: int | None, job: ThreadJob
) -> dict[str, Any]:
    tools = job.tools
    return {"results": tools.baseline(tools.catalog.named(env), policy, task, episodes, seed)}


def add_baseline_route(app: DocumentedApp, served: ServedEnvironment) -> None:
    wanted = models.baseline_request(served.environment.other_baselines)

    async def score(request: Request) -> Response:
        asked = validated(wanted, await read_json(request))
        job = partial(
            _scores, served.environment.name, asked.policy, asked.task, asked.episodes, asked.seed
        )
        return await served.service.in_background(job)

    summary = "Score the heuristic, or another named policy"
    app.offer("POST", "/baseline", summary, score, models.Scores, wanted, refusals=(429,))
    app.offer("GET", "/baseline", "Score the heuristic", score, models.Scores, refusals=(429,))


def add_description_routes(
    app: DocumentedApp, served: ServedEnvironment, paths: Mapping[str, str], base: str
) -> None:
    environment, version = served.environment, served.version

    def health() -> dict[str, Any]:
        name = environment.name
        return {"status": "healthy", "version": version, "env": name, "environments": paths}

    def metadata() -> dict[str, Any]:
        return {"name": environment.name, "description": environment.summary, "version": version}

    def tasks() -> dict[str, Any]:
        fields = models.TaskSummary.model_fields
        return {"tasks": [{key: getattr(t, key) for key in fields} for t in environment.tasks]}

    async def metrics(request: Request) -> Response:
        text = generate_latest(served.service.metrics.registry)
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    schemas = partial(openenv_schemas, environment, served.operations["state"].reply_model)
    front_door = for_browsers(unchanging(health), environment.name, base)
    app.offer("GET", "/", "See what is served", front_door, models.Health)
    for path, summary, make_document, model in (
        ("/health", "Check that the server is up", health, models.Health),
        ("/metadata", "Describe the environment", metadata, models.Metadata),
        ("/tasks", "List the tasks", tasks, models.Tasks),
        ("/schema", "Get the JSON schemas", schemas, models.Schemas),
    ):
        app.offer("GET", path, summary, unchanging(make_document), model)
    text = {"200": {"content": {"text/plain": {"schema": {"type": "string"}}}}}
    app.offer("GET", "/metrics", "Scrape Prometheus metrics", metrics, None, other_replies=text)
