"""The ``where`` and ``history`` commands."""

from __future__ import annotations

import re
from collections.abc import Iterable
from contextlib import suppress
from datetime import date, datetime, time, timedelta
from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli import options
from showtell.cli.narration import (
    CsvNarrator,
    clock,
    described,
    event_record,
    happening,
    stamp,
    whereabouts,
)
from showtell.cli.terminal import advise, confirm, say, say_json

_SOURCES_TOLD = 4
_PICTURE_SUFFIXES = (".jpg", ".jpeg", ".png", ".webp")
_UNITS = "seconds", "minutes", "hours", "days", "weeks"
_HOW_TO_LOG = (
    'A history is kept only when asked for: by find --log, or "log: true" in a file for serve.'
)
_IF_ONLY = 'A camera with an "only" list looks for nothing else.'


def where(
    name: options.Name,
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="PICTURE", readable=False, help="Write the last picture of it, with its box."
        ),
    ] = None,
    as_json: options.Json = False,
    yes: options.Yes = False,
    memory_path: options.MemoryPath = None,
) -> None:
    """Say when and where an object was last seen.

    It answers from what `find --log` and the page have kept, newest source first.
    """
    if save and save.suffix.lower() not in _PICTURE_SUFFIXES:
        message = f"it must end in one of {', '.join(_PICTURE_SUFFIXES)}."
        raise typer.BadParameter(message, param_hint="--save")
    with showtell.Memory(memory_path) as memory:
        stays = memory.where(name, limit=None if as_json else _SOURCES_TOLD)
        if not stays:
            hint = _HOW_TO_LOG if not memory.where(limit=1) else _IF_ONLY
            advise(f'"{name}" has not been seen in {memory.history_days:g} days. {hint}')
            raise typer.Exit(1 if save else 0)
        for number, stay in enumerate(stays):
            if as_json:
                say_json(_stay_record(stay))
            else:
                other = "  Also:" if stay.status == "in view" else "  Before that:"
                lead = other if number else f'"{stay.name}":'
                say(f"{lead} {whereabouts(stay)}, {_span(stay)}.")
        if save:
            _save(memory, stays[0], save, yes)


def _stay_record(stay: showtell.Stay) -> dict[str, object]:
    record = {"name": stay.name, "source": stay.source, "frame": stay.frame}
    record |= {"time": round(stay.time, 3), **described(stay.detection, masks=False)}
    record |= {"present": stay.present, "status": stay.status, **stamp(stay)}
    if "at" not in record:
        record["recorded"] = stay.at.astimezone().isoformat(timespec="seconds")
    return record


def _span(stay: showtell.Stay) -> str:
    """From when it lay there to how that ended."""
    if stay.clock == "live":
        first, last = _day_and_time(stay.first_at), _day_and_time(stay.at, after=stay.first_at)
    else:
        filed = f"{stay.clock} {_day_and_time(stay.first_at)}"
        if stay.frame == 0 and stay.status != "left":  # A photo.
            return filed + (", and gone from a later one" if stay.status == "gone" else "")
        first, last = f"{filed}, from {clock(stay.first_time)}", clock(stay.time)
    endings = {
        "in view": "and it is there now",
        "unwatched": f"still there at {last}, when it was last looked for",
        "gone": f"still there at {last}, but gone since",
    }
    return f"{first}, {endings.get(stay.status, f'left at {last}')}"


def _day_and_time(moment: datetime, after: datetime | None = None) -> str:
    """The day is left out if it is that of `after`."""
    local = moment.astimezone()
    days = {0: "today", 1: "yesterday"}
    day = days.get((date.today() - local.date()).days, f"{local:%Y-%m-%d}")
    if after is None:
        return f"{day} {local:%H:%M}"
    return f"{local:%H:%M}" + ("" if after.astimezone().date() == local.date() else f" {day}")


def _save(memory: showtell.Memory, stay: showtell.Stay, target: Path, yes: bool) -> None:
    frame = next(showtell.read_frames(memory.stay_picture(stay.id)))
    if target.exists():
        if Path(stay.source).exists() and target.samefile(stay.source):
            raise showtell.InputError(f"{target} is the photo itself. Save somewhere else.")
        confirm(f"{target} exists. Replace it?", yes)
    with showtell.DrawingSaver(target, [frame], replace=True) as saver:
        saver.begin(frame)
        saver.add(showtell.Result("", 0, 0, [], frame))
    advise(f"Saved {target}")


def history(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="Only this object.")] = None,
    since: Annotated[
        str | None,
        typer.Option(
            metavar="TIME", help="From then on: 90m, 2h, 7d, today, yesterday, 14:00 or 2027-01-31."
        ),
    ] = None,
    as_json: options.Json = False,
    as_csv: options.Csv = False,
    clear: Annotated[
        bool, typer.Option("--clear", help="Erase it for good, with its pictures.")
    ] = False,
    keep: Annotated[
        float | None,
        typer.Option(metavar="DAYS", help="Keep it for this long from now on. At first, 30."),
    ] = None,
    yes: options.Yes = False,
    memory_path: options.MemoryPath = None,
) -> None:
    """List what appeared, moved and left, oldest first."""
    if as_csv and as_json:
        raise typer.BadParameter("--csv cannot be used with --json.")
    is_listing = since is not None or as_json or as_csv
    if is_listing + clear + (keep is not None) > 1 or (keep is not None and name is not None):
        raise typer.BadParameter("--clear goes only with a NAME, and --keep stands alone.")
    start = None if since is None else parse_time(since, datetime.now())
    with showtell.Memory(memory_path) as memory:
        if clear:
            what = "the whole history" if name is None else f'the history of "{name}"'
            memory.history(name)  # An unknown name is refused before the question.
            confirm(f"Erase {what}, with its pictures, for good?", yes)
            memory.clear_history(name)
            say(f"Erased {what}.")
        elif keep is not None:
            if 0 < keep < memory.history_days:
                confirm(f"Erase for good what was logged over {keep:g} days ago?", yes)
            memory.keep_history(keep)
            say(f"The history is kept for {keep:g} days.")
        else:
            _list(memory.history(name, since=start), as_json, as_csv)


def _list(events: Iterable[showtell.Event], as_json: bool, as_csv: bool) -> None:
    if as_csv:
        CsvNarrator.begin(showtell.EVENT_CSV_HEADER)
    event = None
    for event in events:
        if as_json:
            say_json(event_record(event, masks=False))
        elif as_csv:
            say(showtell.event_csv_line(event))
        elif event.at:
            into = "" if event.clock == "live" or not event.frame else f"  {clock(event.time)}"
            at = f"{event.at.astimezone():%Y-%m-%d %H:%M:%S}"
            say(f"{at}  {whereabouts(event)}{into}  {happening(event)}")
    if event is None:
        advise(f"Nothing of that kind is logged. {_HOW_TO_LOG}")


def parse_time(text: str, now: datetime) -> datetime:
    """A time of day alone is the last that has passed. Without an offset, times are local.

    >>> noon = datetime(2027, 1, 31, 12)
    >>> [f"{parse_time(text, noon):%d %H:%M}" for text in ("1.5h", "yesterday", "9:30", "14:00")]
    ['31 10:30', '30 00:00', '31 09:30', '30 14:00']
    """
    text = text.strip()
    with suppress(ValueError, OverflowError, OSError):
        if text.lower() in ("today", "yesterday"):
            return datetime.combine(now, time()) - timedelta(days=text.lower() == "yesterday")
        if ago := re.fullmatch(r"([0-9.]+) ?([a-z]+)", text.lower()):
            [unit] = (unit for unit in _UNITS if unit.startswith(ago[2]))
            return (now.astimezone() - timedelta(**{unit: float(ago[1])})).astimezone()
        if of_day := re.fullmatch(r"([0-9]{1,2}):([0-9]{2})", text):
            moment = datetime.combine(now, time(int(of_day[1]), int(of_day[2])))
            return moment - timedelta(days=moment > now)
        return datetime.fromisoformat(text)
    raise typer.BadParameter(
        f"{text!r} is not a time such as 90m, 2h, 7d, today, 14:00 or 2027-01-31T14:00.",
        param_hint="--since",
    )
