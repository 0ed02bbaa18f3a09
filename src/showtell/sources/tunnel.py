"""Reaching a server with the user's own certificate on Windows.

There FFmpeg checks with Schannel, which believes only the system's certificates, whatever file it
is given. So Python makes the encrypted connection, and FFmpeg reads from a plain port on loopback.
"""

from __future__ import annotations

import asyncio
import socket
import sys
import threading
from contextlib import closing, suppress
from functools import cache
from urllib.parse import urlsplit

from showtell.sources.certificates import PORTS, Trust
from showtell.sources.http import after_redirects

_FFMPEG_READS_CA_FILE = sys.platform != "win32"
_LOOPBACK = "127.0.0.1"
_CHUNK_BYTES = 2**16


def route(address: str, trust: Trust, timeout: float) -> tuple[str, dict[str, str]]:
    """The address by which FFmpeg is to reach that one, and the options that it needs there."""
    if _FFMPEG_READS_CA_FILE or not trust.is_users:
        return address, {}
    if address.startswith("https:"):  # FFmpeg would follow a redirect out of the tunnel.
        address = after_redirects(address, trust, timeout)
    with suppress(ValueError):  # FFmpeg will say what is wrong with the address.
        if (parts := urlsplit(address)).scheme in PORTS:
            port = _tunnel(parts.hostname or "", parts.port or PORTS[parts.scheme], trust)
            login, at, server = parts.netloc.rpartition("@")
            netloc = f"{login}{at}{_LOOPBACK}:{port}"
            plain = parts._replace(scheme=parts.scheme.removesuffix("s"), netloc=netloc).geturl()
            return plain, {"headers": f"Host: {server}\r\n"} if parts.scheme == "https" else {}
    return address, {}


@cache
def _tunnel(host: str, port: int, trust: Trust) -> int:
    """Its port, which stays open until the process ends. A refused server is sent nothing."""
    context = trust.context()
    listener = socket.create_server((_LOOPBACK, 0))

    async def relay(near: asyncio.StreamReader, to_near: asyncio.StreamWriter) -> None:
        with closing(to_near), suppress(OSError):
            far, to_far = await asyncio.open_connection(host, port, ssl=context)
            await asyncio.gather(_copy(near, to_far), _copy(far, to_near))

    async def serve() -> None:
        await (await asyncio.start_server(relay, sock=listener)).serve_forever()

    threading.Thread(
        target=asyncio.run, args=[serve()], name="showtell tunnel", daemon=True
    ).start()
    return int(listener.getsockname()[1])


async def _copy(reader: asyncio.StreamReader, writer: asyncio.StreamWriter) -> None:
    with closing(writer), suppress(OSError):
        while chunk := await reader.read(_CHUNK_BYTES):
            writer.write(chunk)
            await writer.drain()
