"""The port of `aepo shadow --site`: the sidecar's routes, the board's, and its page."""

import time
from functools import partial

from fastapi import FastAPI
from fastapi.responses import Response
from prometheus_client import generate_latest

from aepo.adapters.console.static_files import add_live_page
from aepo.adapters.server.live.metrics import FleetMetrics
from aepo.adapters.server.live.monitoring import ALERTS, DASHBOARD
from aepo.adapters.server.sidecar import sidecar_app
from aepo.adapters.storage.advice_file import encoder
from aepo.application.pipeline.advise.fleet_status import FleetStatus, counts_of
from aepo.application.pipeline.advise.lines import FORMAT_VERSION
from aepo.application.recordings.stream.samples import Samples
from aepo.application.shadow.follow import Follower


def _json(document: object, status: int = 200) -> Response:
    headers = {"Cache-Control": "no-store"}
    return Response(encoder.encode(document), status, headers, "application/json")


def live_app(follower: Follower[Samples], board: FleetStatus) -> FastAPI:
    app = sidecar_app(follower, partial(generate_latest, FleetMetrics(board)))

    @app.get("/groups")
    def groups(limit: str = "") -> Response:
        if limit and not (limit.isascii() and limit.isdecimal() and len(limit) < 10):
            return _json({"error": "limit must be a whole number"}, 400)
        standings = board.worst_first()
        newest = max((it.time for it in standings), default=None)
        return _json(
            {
                "version": FORMAT_VERSION,
                "max_wait_s": board.max_wait,
                **counts_of(standings),
                "silence_s": round(follower.silence, 1),
                "newest_age_s": None if newest is None else round(time.time() - newest, 1),
                "groups": [it.document() for it in standings[: int(limit) if limit else None]],
            }
        )

    @app.get("/group")
    def group(key: str = "") -> Response:
        if (detail := board.detail(key)) is None:
            return _json({"error": "no pipeline has that key: /groups lists them"}, 404)
        return _json(detail)

    @app.get("/dashboard.json")
    def dashboard() -> Response:
        return Response(DASHBOARD.read_bytes(), media_type="application/json")

    @app.get("/alerts.yml")
    def alerts() -> Response:
        return Response(ALERTS.read_bytes(), media_type="text/plain")

    add_live_page(app)
    return app
