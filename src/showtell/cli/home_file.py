"""The file that ``serve --config`` reads: cameras, a history, a broker and ``serve``'s options."""

from __future__ import annotations

from collections.abc import Collection
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

import showtell
from showtell.cli.terminal import warn
from showtell.cli.yaml_file import Entry, read_yaml
from showtell.core.names import new_name

_CAMERA_NUMBERS = ("threshold", "linger", "key_frame_rate")
_DRAWN = "Zones and ignored areas are drawn on the page, and kept in the memory."
_ADVICE = dict.fromkeys(["zone", "zones", "ignore", "ignored", "mask", "masks"], _DRAWN) | {
    **dict.fromkeys(["url", "address", "path", "stream"], 'Did you mean "source"?'),
    **dict.fromkeys(["user", "username", "password"], "A login is part of the address."),
    "broker": 'Did you mean "mqtt", or its "address"?',
    "history": 'Did you mean "log"?',
    "token": "Set the environment variable SHOWTELL_TOKEN.",
}


@dataclass(frozen=True)
class HomeFile:
    """`options` holds those of ``serve``, unchecked, by their keys."""

    cameras: dict[str, showtell.CameraSettings] = field(default_factory=dict)
    log: bool = False
    broker: str | None = field(default=None, repr=False)
    pictures: bool = False
    options: dict[str, Entry] = field(default_factory=dict)


def read_home_file(path: Path, options: Collection[str]) -> HomeFile:
    """Raises `InputError`, naming the line and the key, at the first fault."""
    whole = read_yaml(path)
    entries = whole.fields(["cameras", "log", "mqtt", *options], _ADVICE)
    home = HomeFile(
        _cameras(entries["cameras"]) if "cameras" in entries else {},
        "log" in entries and entries["log"].flag(),
        options={key: entries[key] for key in options if key in entries},
    )
    if mqtt := entries.get("mqtt"):
        if not home.cameras:
            raise mqtt.fault("there are no cameras to tell it of.")
        address, more = _address(mqtt, "address", ["pictures"])
        pictures = "pictures" in more and more["pictures"].flag()
        home = replace(home, broker=_broker(address), pictures=pictures)
    return home


def _cameras(listing: Entry) -> dict[str, showtell.CameraSettings]:
    cameras: dict[str, showtell.CameraSettings] = {}
    spellings: dict[str, Entry] = {}
    for text, entry in listing.entries("hall: rtsp://192.168.1.20/live"):
        with entry.blamed():
            name = new_name(text.strip())
        if ":/" in name or showtell.source_label(name).count("***"):
            raise entry.fault("a camera's name comes first, as in hall: rtsp://192.168.1.20/live")
        if (first := spellings.setdefault(name.casefold(), entry)) is not entry:
            raise entry.fault(f"line {first.line} has a camera of that name already.")
        camera = _camera(entry)
        if twin := next((n for n, other in cameras.items() if other.source == camera.source), None):
            warn(str(entry.fault(f'"{twin}" has the same source.')))
        cameras[name] = camera
    return cameras


def _camera(entry: Entry) -> showtell.CameraSettings:
    source, more = _address(entry, "source", ["only", *_CAMERA_NUMBERS])
    with source.blamed():
        camera = showtell.CameraSettings(source.text())
    for key, one in more.items():
        with one.blamed():
            value: Any = one.texts() if key == "only" else one.number()
            camera = replace(camera, **{key: value})
    return camera


def _address(entry: Entry, key: str, others: list[str]) -> tuple[Entry, dict[str, Entry]]:
    """An address stands alone, or under its own key among others."""
    if not entry.has_keys:
        return entry, {}
    more = entry.fields([key, *others], _ADVICE)
    if key not in more:
        raise entry.fault(f'it has no "{key}".')
    return more.pop(key), more


def _broker(entry: Entry) -> str:
    with entry.blamed():
        from showtell.integrations.home.broker import Address

        Address.parse(address := entry.text())
    return address
