"""``find`` with several cameras and streams, which are watched at once as a service's are."""

from __future__ import annotations

import threading
from collections.abc import Mapping, Sequence
from contextlib import ExitStack, suppress
from queue import Empty, SimpleQueue
from typing import TypeAlias, cast

import showtell
from showtell.cli import options
from showtell.cli.query import Check, Part, Query, Teller
from showtell.cli.terminal import ProgressBar, advise, complain

_MOST_OPENED = 8
"""Addresses that are tried at a time, to tell streams from files."""
_TICK_SECONDS = 0.2
"""On Windows, only a wait that ends lets Ctrl-C in."""

Opening: TypeAlias = bool | showtell.InputError
"""Whether a source never ends, or why it could not be opened."""


def sorted_out(parts: Sequence[Part]) -> tuple[Sequence[Part], Mapping[Part, Opening]]:
    """The parts to be searched in turn, and those to be watched at once, which are never one."""
    live = [part for part in parts if part.is_live]
    if len(live) < 2:
        return parts, {}
    # One that is down, or refuses us, is taken for a camera if any other is one.
    at_once = {part: opening for part, opening in _openings(live).items() if opening}
    if len(at_once) < 2 or True not in at_once.values():
        return parts, {}
    return [part for part in parts if part not in at_once], at_once


def _openings(parts: Sequence[Part]) -> dict[Part, Opening]:
    from showtell.sources.feed import is_endless

    openings: dict[Part, Opening] = dict.fromkeys(parts, True)
    waiting = iter([part for part in parts if part.kind == "stream"])

    def try_them() -> None:
        for part in waiting:
            try:
                openings[part] = is_endless(part)
            except showtell.InputError as error:
                openings[part] = error

    # No pool, whose threads would have to be waited for after Ctrl-C.
    threads = [threading.Thread(target=try_them, daemon=True) for _ in range(_MOST_OPENED)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    return openings


def report(
    query: Query,
    memory: showtell.Memory,
    parts: Mapping[Part, Opening],
    saver: showtell.DrawingSaver | None,
    check: Check,
    logbook: showtell.Logbook | None,
) -> list[int]:
    """Until Ctrl-C, or until all have failed for good. Returns each one's exit status."""
    with ProgressBar() as bar:  # Refuses what is wrong for all, such as an unknown name.
        memory.watch([], only=query.only, key_frame_rate=query.key_frame_rate, progress=bar)
    tellers: dict[str, Teller] = {}
    settings: dict[str, showtell.CameraSettings] = {}
    faults: SimpleQueue[Exception] = SimpleQueue()
    turn = threading.Lock()

    def tell(
        camera: showtell.WatchedCamera, result: showtell.Result, events: list[showtell.Event]
    ) -> None:
        teller = tellers[camera.name]
        try:
            with turn:
                teller.add(result, events)
        except Exception as error:  # Such as a closed pipe, or a full disk.
            faults.put(error)
        if camera.failure:
            teller.status = options.exit_status(camera.failure)
        elif result.error is None:
            teller.status = 0

    with suppress(KeyboardInterrupt), ExitStack() as stack:
        for number, (part, opening) in enumerate(parts.items(), 1):
            name, narrator = f"source {number}", query.narrator(part, among_others=True)
            own_saver = saver and stack.enter_context(saver.beside(part.source))
            tellers[name] = teller = Teller(narrator, own_saver, check, status=1)
            if not isinstance(opening, showtell.LoginError):
                with suppress(showtell.InputError):  # Such an address can never be opened.
                    settings[name] = _settings(query, part)
            if name not in settings and isinstance(opening, showtell.InputError):
                complain(str(opening))
                failed = showtell.Result(
                    part.label, 0, 0.0, [], error=str(opening), origin=part.origin
                )
                teller.add(failed, query.settler(logbook)(failed))
                teller.status = options.exit_status(opening)
        cameras = stack.enter_context(
            memory.cameras(settings, log=logbook or False, on_result=tell)
        )
        advise("Watching. Press Ctrl-C to stop.")
        while not all(camera.failure for camera in cameras.values()):
            with suppress(Empty):
                raise faults.get(timeout=_TICK_SECONDS)
    for teller in tellers.values():
        teller.narrator.finish()
    return [teller.status for teller in tellers.values()]


def _settings(query: Query, part: Part) -> showtell.CameraSettings:
    return showtell.CameraSettings(
        cast(str | int, part.source),
        only=query.only,
        threshold=query.threshold,
        thorough=query.thorough,
        every_frame=query.every_frame,
        key_frame_rate=query.key_frame_rate,
        linger=query.linger,
        zones=query.zones,
        ignore=query.ignore,
    )
