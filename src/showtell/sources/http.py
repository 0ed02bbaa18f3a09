"""Reading web addresses without FFmpeg, where it cannot be left to do so."""

from __future__ import annotations

import io
from base64 import b64encode
from contextlib import suppress
from http import HTTPStatus
from http.client import HTTPException, HTTPResponse
from typing import cast
from urllib.parse import unquote_to_bytes, urlsplit
from urllib.request import Request, urlopen

from showtell.sources.certificates import Trust

FAILURES = (OSError, HTTPException, ValueError)


def fetch(address: str, trust: Trust, timeout: float, span: str | None = None) -> HTTPResponse:
    """Raises one of `FAILURES`, whose text may quote the address."""
    parts = urlsplit(address)
    if parts.scheme not in ("http", "https"):
        raise ValueError("Not a web address.")
    login = parts.netloc.rpartition("@")[0]
    request = Request(_without_login(address))  # urllib takes none in an address.
    if span:
        request.add_header("Range", f"bytes={span}")
    if login:
        credentials = b64encode(unquote_to_bytes(login)).decode()
        request.add_unredirected_header("Authorization", f"Basic {credentials}")
    return cast(HTTPResponse, urlopen(request, timeout=timeout, context=trust.context()))


def after_redirects(address: str, trust: Trust, timeout: float) -> str:
    """Where a playlist really is, since it names its parts from there."""
    with suppress(*FAILURES), fetch(address, trust, timeout) as response:
        if response.url != _without_login(address):
            return response.url
    return address


def _without_login(address: str) -> str:
    parts = urlsplit(address)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


class PlaylistPart(io.RawIOBase):
    """An HLS playlist or segment. One that fails just ends, and FFmpeg goes on to the next.

    FFmpeg passes no certificate settings on to these, and would fetch them unchecked.
    """

    def __init__(self, address: str, options: dict[str, str], trust: Trust, timeout: float) -> None:
        """`options` are FFmpeg's, which say where in its file a segment lies."""
        start, end = int(options.get("offset", 0)), int(options.get("end_offset", 0))
        self._response: HTTPResponse | None = None
        with suppress(*FAILURES):
            self._response = fetch(address, trust, timeout, f"{start}-{end - 1}" if end else None)
            if self._response.status != HTTPStatus.PARTIAL_CONTENT:  # It sends the whole file.
                while start and (passed := self.read(min(start, io.DEFAULT_BUFFER_SIZE))):
                    start -= len(passed)

    def readable(self) -> bool:
        return True

    def read(self, size: int = -1) -> bytes:
        try:
            return self._response.read1(size) if self._response else b""
        except FAILURES:
            return b""

    def close(self) -> None:
        if self._response:
            self._response.close()
        super().close()
