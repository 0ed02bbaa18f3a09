"""Who may talk to the server. It holds pictures of people's homes."""

from __future__ import annotations

import ipaddress
import re
import secrets
import socket
from collections.abc import Iterable
from dataclasses import dataclass, field

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import HTMLResponse, JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

import showtell
from showtell.web.refusals import STYLE_SOURCE, refusal_page
from showtell.web.token import TOKEN, new_token

_LOOPBACK_NAMES = frozenset({"localhost", "127.0.0.1", "::1"})
_COOKIE_SECONDS = 400 * 24 * 60 * 60
"""The most that browsers allow. A bookmark of the page holds no token, and relies on this."""

_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data:; object-src 'none'; "
    f"style-src 'self' {STYLE_SOURCE}; base-uri 'none'; form-action 'self'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    # Or the browser would keep a forgotten object's pictures on its disk.
    "Cache-Control": "no-store",
}


@dataclass(frozen=True)
class Access:
    """The names that the server answers to, and the token that it asks for.

    Even loopback needs it: the machine's other accounts can reach that, and so can a proxy's users.

    Attributes:
        tickets: each opens the page once, in place of the token.
    """

    hosts: frozenset[str]
    token: str
    tickets: set[str] = field(default_factory=set)

    @classmethod
    def listening_on(cls, host: str, aliases: Iterable[str], token: str | None) -> Access:
        if token and not TOKEN.fullmatch(token):
            raise showtell.InputError(
                "SHOWTELL_TOKEN must be 16 or more letters, digits, dashes or underscores."
            )
        others = {alias.lower().strip("[]") for alias in aliases}
        if not is_loopback(host):
            machine = socket.gethostname().lower()
            others |= {host.lower(), machine, machine.split(".")[0] + ".local"}
        return cls(_LOOPBACK_NAMES | others, token or new_token())

    def new_ticket(self) -> str:
        self.tickets.add(ticket := new_token())
        return ticket


def is_loopback(host: str) -> bool:
    try:
        return ipaddress.ip_address(host).is_loopback
    except ValueError:
        return host.lower() == "localhost"


class Guard:
    """Middleware that every request and WebSocket must pass."""

    def __init__(self, app: ASGIApp, access: Access) -> None:
        self._app, self._access = app, access

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(_HEADERS)
            await send(message)

        answer = None if scope["type"] == "lifespan" else self._intercept(HTTPConnection(scope))
        if answer and scope["type"] == "websocket":
            await send({"type": "websocket.close"})  # Before the handshake, this is a 403.
        else:
            await (answer or self._app)(scope, receive, send_with_headers)

    def _intercept(self, request: HTTPConnection) -> Response | None:
        host = request.headers.get("host", "").lower()
        if not self._is_ours(host, request):
            return _refusal(
                request, 403, "This server does not answer to that name. See --allow-host."
            )
        is_page = request.scope["path"] == "/"
        origin = request.headers.get("origin", f"http://{host}").lower()
        # Another site's <img> sends no Origin, and this header instead. Links to the page are fine.
        site = request.headers.get("sec-fetch-site")
        is_embedded = site in ("cross-site", "same-site") and not is_page
        if is_embedded or origin not in (f"http://{host}", f"https://{host}"):
            return _refusal(request, 403, "Other sites may not use this server.")
        return self._check_token(request, is_page)

    def _is_ours(self, host: str, request: HTTPConnection) -> bool:
        """Any other name may be a stranger's site, pointed at this machine (DNS rebinding)."""
        name = re.sub(r":\d+$", "", host).strip("[]")
        return name in self._access.hosts or name == request.scope["server"][0]

    def _check_token(self, request: HTTPConnection, is_page: bool) -> Response | None:
        token, tickets = self._access.token, self._access.tickets

        def is_right(offer: str) -> bool:
            return secrets.compare_digest(offer.encode(), token.encode())

        # Browsers share cookies among a host's ports.
        cookie = f"showtell-{request.scope['server'][1]}"
        linked = request.query_params.get("token", "")
        if is_page and (is_right(linked) or linked in tickets):
            tickets.discard(linked)
            welcome = RedirectResponse("/", 303)
            is_secure = request.url.scheme == "https"
            welcome.set_cookie(cookie, token, _COOKIE_SECONDS, secure=is_secure, httponly=True)
            return welcome
        bearer = request.headers.get("authorization", "").removeprefix("Bearer ")
        if any(map(is_right, (bearer, linked, request.cookies.get(cookie, "")))):
            return None
        reason = "Open the link that showtell serve prints when it starts."
        if _is_api(request):
            reason += " A program sends that link's token as: Authorization: Bearer TOKEN"
        return _refusal(request, 401, reason)


def _is_api(request: HTTPConnection) -> bool:
    return bool(request.scope["path"].startswith("/api/"))


def _refusal(request: HTTPConnection, status: int, reason: str) -> Response:
    if _is_api(request):
        return JSONResponse({"detail": reason}, status)
    return HTMLResponse(refusal_page(reason, asks_for_token=status == 401), status)
