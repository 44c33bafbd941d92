"""The HTTP interface: its routes, and how errors leave it."""

import asyncio
from collections import deque
from typing import Any

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from imgrove.base.errors import DamagedStoreError, DiskError, ImgroveError, StoreError
from imgrove.library import Library
from imgrove.web.context import EscapedJSON
from imgrove.web.routes import attention, corrections, searches, views
from imgrove.web.routes import library as library_routes
from imgrove.web.work import Work

REMEMBERED_ROUNDS = 1000
# The page sends a round again after the last of these.
STATUSES: dict[type, int] = {StoreError: 409, DamagedStoreError: 409, DiskError: 507}
# FastAPI would send each address, secret and all, to any collector that the environment names.
NO_TELEMETRY: Any = dict.fromkeys(
    ("tracing", "metrics", "logs", "operation_spans", "auto_configure"), False
)


def create_api(library: Library, work: Work) -> FastAPI:
    api = FastAPI(
        title="imgrove",
        docs_url=None,
        redoc_url=None,
        default_response_class=EscapedJSON,
        telemetry=NO_TELEMETRY,
    )
    api.state.library, api.state.groupings, api.state.lock = library, {}, asyncio.Lock()
    api.state.searches, api.state.work, api.state.rounds = {}, work, deque(maxlen=REMEMBERED_ROUNDS)
    api.include_router(library_routes.unhurried)
    for module in (library_routes, views, corrections, searches, attention):
        api.include_router(module.routes)

    @api.exception_handler(ImgroveError)
    def refuse(request: Request, error: ImgroveError) -> Response:
        return EscapedJSON({"detail": str(error)}, STATUSES.get(type(error), 400))

    @api.exception_handler(RequestValidationError)
    def reject(request: Request, error: RequestValidationError) -> Response:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        return EscapedJSON({"detail": "; ".join(problems)}, 422)

    return api
