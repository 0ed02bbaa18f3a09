"""Listening on a port."""

from __future__ import annotations

import asyncio
import logging
import socket
from collections.abc import Sequence
from pathlib import Path

import uvicorn

import showtell
from showtell.web.access import Access
from showtell.web.app import create_app
from showtell.web.camera import SharedCamera

_GRACE_SECONDS = 3


class Server:
    """Takes its port and opens its camera at once, so that a fault shows before any link does.

    Args:
        source: a camera number or stream address, for the page to offer as the server's own.
        port: 0 takes any free one.
        aliases: further names that it may be reached by.
        token: to ask for; else one is made up.
        tls: the files of a certificate and its key.
        cameras: those that are watched with or without a browser. The caller closes them.

    Attributes:
        link: the page's address, with the token.
    """

    def __init__(
        self,
        memory: showtell.Memory,
        source: str | None = None,
        host: str = "127.0.0.1",
        port: int = 0,
        aliases: Sequence[str] = (),
        token: str | None = None,
        tls: tuple[Path, Path] | None = None,
        cameras: showtell.Cameras | None = None,
    ) -> None:
        self._access = access = Access.listening_on(host, aliases, token)
        camera = None if source is None else SharedCamera(source)
        config = uvicorn.Config(
            create_app(memory, access, camera, cameras),
            ssl_certfile=tls and tls[0],
            ssl_keyfile=tls and tls[1],
            log_level="warning",
            ws_per_message_deflate=False,  # JPEG does not shrink, and trying is slow.
            timeout_graceful_shutdown=_GRACE_SECONDS,
        )
        try:
            config.load()
        except OSError as error:
            raise showtell.InputError(
                f"Could not use the certificate and key: {error.strerror}. Both must be PEM files."
            ) from None
        logging.getLogger("uvicorn.error").addFilter(_is_no_interruption)
        self._server = uvicorn.Server(config)
        if camera:
            camera.look()
        try:
            family = socket.AF_INET6 if ":" in host else socket.AF_INET
            self._socket = socket.create_server((host, port), family=family)
        except OSError as error:
            raise showtell.InputError(
                f"Could not listen on {host}, port {port}: {error.strerror}. "
                "Try another --port or --host."
            ) from None
        # Inherited by each connection: without it, small answers wait 40 ms for company.
        self._socket.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)

        name = socket.gethostname() if host in ("0.0.0.0", "::", "") else host
        name = f"[{name}]" if ":" in name else name
        self._page = f"http{'s' if tls else ''}://{name}:{self._socket.getsockname()[1]}/"
        self.link = f"{self._page}?token={access.token}"

    def single_use_link(self) -> str:
        """For a browser's command line, which the machine's other accounts can read."""
        return f"{self._page}?token={self._access.new_ticket()}"

    def run(self) -> None:
        """Serve until `stop`, or on the main thread until Ctrl-C."""
        self._server.run([self._socket])

    def stop(self) -> None:
        self._server.should_exit = True


def _is_no_interruption(record: logging.LogRecord) -> bool:
    """A request that Ctrl-C cuts short is no fault, and needs no traceback."""
    return not (record.exc_info and isinstance(record.exc_info[1], asyncio.CancelledError))
