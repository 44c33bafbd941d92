"""Serves the page on loopback, under an address that only its owner knows."""

import secrets
import socket
import threading
import webbrowser
from collections.abc import Awaitable, Callable
from pathlib import Path
from urllib.parse import urlencode

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.middleware.trustedhost import TrustedHostMiddleware
from fastapi.staticfiles import StaticFiles

from imgrove.errors import InputError
from imgrove.library import Library
from imgrove.web.api import create_api

HOST = "127.0.0.1"
HEADERS = {
    "Content-Security-Policy": "default-src 'self'; frame-ancestors 'none'",
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


def create_app(library: Library, secret: str) -> FastAPI:
    """Everything lies under /secret/, so other users and other web pages cannot reach it."""
    app = FastAPI(openapi_url=None)
    app.mount(f"/{secret}/api", create_api(library))
    app.mount(f"/{secret}", StaticFiles(directory=Path(__file__).parent / "static", html=True))
    app.add_middleware(TrustedHostMiddleware, allowed_hosts=[HOST, "localhost"])

    @app.middleware("http")
    async def add_headers(
        request: Request, proceed: Callable[[Request], Awaitable[Response]]
    ) -> Response:
        response = await proceed(request)
        response.headers.update(HEADERS)
        return response

    return app


def listen(port: int) -> socket.socket:
    try:
        listener = socket.create_server((HOST, port))
    except OSError as error:
        raise InputError(f"Cannot listen on port {port}: {error.strerror}.") from error
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)  # or each reply waits 40 ms
    return listener


def run(library: Library, grouping: str, listener: socket.socket, *, open_browser: bool) -> None:
    """Print the address, and serve until interrupted."""
    secret = secrets.token_urlsafe(16)
    query = "" if grouping == "default" else "?" + urlencode({"grouping": grouping})
    address = f"http://{HOST}:{listener.getsockname()[1]}/{secret}/{query}"
    config = uvicorn.Config(create_app(library, secret), log_level="warning")
    print(address, flush=True)
    if open_browser:
        threading.Thread(target=webbrowser.open, args=[address], daemon=True).start()
    uvicorn.Server(config).run([listener])
