"""The HTTP interface: its routes, and how errors leave it."""

import asyncio

from fastapi import FastAPI, Request, Response
from fastapi.exceptions import RequestValidationError

from imgrove.errors import ImgroveError, InputError
from imgrove.library import Library
from imgrove.web import correcting, searching
from imgrove.web.context import EscapedJSON


def create_api(library: Library) -> FastAPI:
    api = FastAPI(title="imgrove", docs_url=None, redoc_url=None)
    api.state.library, api.state.groupings, api.state.lock = library, {}, asyncio.Lock()
    api.state.searches = {}
    for router in (correcting.pictures, correcting.routes, searching.routes):
        api.include_router(router)

    @api.exception_handler(ImgroveError)
    def refuse(request: Request, error: ImgroveError) -> Response:
        if not isinstance(error, InputError):  # a grouping may have been replaced from outside
            api.state.groupings.clear()
        return EscapedJSON({"detail": str(error)}, 400 if isinstance(error, InputError) else 409)

    @api.exception_handler(RequestValidationError)
    def reject(request: Request, error: RequestValidationError) -> Response:
        problems = [f"{'.'.join(map(str, e['loc']))}: {e['msg']}" for e in error.errors()]
        return EscapedJSON({"detail": "; ".join(problems)}, 422)

    return api
