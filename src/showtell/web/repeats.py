"""A request whose answer was lost can be sent again, and is not acted on twice."""

from __future__ import annotations

import asyncio
from dataclasses import dataclass, field

from starlette.datastructures import Headers
from starlette.types import ASGIApp, Message, Receive, Scope, Send

_MOST_KEPT = 512
_MOST_BYTES = 10_000
"""Longer answers hold pictures, and only routes that are safe to repeat give those."""


@dataclass
class _Request:
    turn: asyncio.Lock = field(default_factory=asyncio.Lock)
    answer: list[Message] = field(default_factory=list)


class Repeats:
    """Middleware: a request with the `Idempotency-Key` of one that succeeded gets that answer."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app
        self._requests: dict[int, _Request] = {}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        key = scope["type"] == "http" and Headers(scope=scope).get("idempotency-key")
        if not key:
            return await self._app(scope, receive, send)
        asked = hash((key, scope["method"], scope["path"], scope["query_string"]))
        request = self._requests.setdefault(asked, _Request())
        if len(self._requests) > _MOST_KEPT:
            del self._requests[next(iter(self._requests))]
        async with request.turn:  # The first may still be at work.
            answer = request.answer or await self._answer(scope, receive)
            size = sum(len(message.get("body", b"")) for message in answer)
            if answer[0]["status"] < 300 and size <= _MOST_BYTES:
                request.answer = answer
        for message in answer:
            await send(message)

    async def _answer(self, scope: Scope, receive: Receive) -> list[Message]:
        answer: list[Message] = []

        async def keep(message: Message) -> None:
            answer.append(message)

        await self._app(scope, receive, keep)
        return answer
