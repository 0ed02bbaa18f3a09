"""The ``correct`` command."""

from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli import hints, options
from showtell.cli.contradictions import offer_to_forget, records
from showtell.cli.terminal import ProgressBar, complain, corners, say, say_json


def correct(
    picture: Annotated[
        str | None, typer.Argument(metavar="PICTURE", help="The picture that it got wrong.")
    ] = None,
    is_not: Annotated[
        str | None, typer.Option("--not", metavar="NAME", help="That is not this object.")
    ] = None,
    is_: Annotated[
        str | None,
        typer.Option("--is", metavar="NAME", help="That is this object. The name may be new."),
    ] = None,
    missed: Annotated[
        str | None, typer.Option(metavar="NAME", help="This known object is there, unfound.")
    ] = None,
    box: Annotated[
        str | None, typer.Option(metavar="X0,Y0,X1,Y1", help="Where: a box, as `find` prints it.")
    ] = None,
    point: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X,Y", help="Where: a point on a found box or a missed thing. May be repeated."
        ),
    ] = None,
    not_point: hints.NotPoints = None,
    undo: Annotated[bool, typer.Option("--undo", help="Take back the latest correction.")] = False,
    lesson: Annotated[
        int | None, typer.Option(metavar="N", help="With --undo: take back this one instead.")
    ] = None,
    as_json: options.Json = False,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Put right a wrong name or a miss in one picture.

    It acts at once, in other pictures too. --not and --is may be given together. Neither
    needs --box or --point if just one find has that name.
    """
    if undo:
        if point or not_point or {picture, is_not, is_, missed, box} != {None}:
            raise typer.BadParameter("--undo takes no picture, name or place; only --lesson N.")
        _undo(memory_path, lesson, as_json)
        return
    if lesson is not None:
        raise typer.BadParameter("--lesson goes with --undo.")
    if picture is None:
        raise typer.BadParameter("give the PICTURE to correct, or --undo.")
    if (missed is None) == (is_ is None and is_not is None):
        raise typer.BadParameter("give --not NAME, --is NAME or both; or else --missed NAME.")
    if missed is not None and not (box or point):
        raise typer.BadParameter("say where it was missed, with either --box or --point.")
    where = hints.where(box, point, not_point)
    with showtell.Memory(memory_path, engine=engine, model=model) as memory:
        try:
            with ProgressBar() as bar:
                corrected = memory.correct(
                    picture, **where, is_=is_, is_not=is_not, missed=missed, progress=bar
                )
        except showtell.AmbiguousError as error:
            _list_choices(picture, error.choices, as_json)
            raise typer.Exit(1) from None
        _report(corrected, as_json, own_memory=memory_path is not None)
        if not as_json:
            offer_to_forget(memory, corrected.contradicts, own_memory=memory_path is not None)


def _list_choices(picture: str, choices: list[showtell.Detection], as_json: bool) -> None:
    lines = (f"  --box {corners(one.box)}  (score {one.score:.2f})" for one in choices)
    opening = f'"{choices[0].name}" is found {len(choices)} times in {picture}.'
    complain("\n".join([f"{opening} Nothing was saved. Say which, by adding one of:", *lines]))
    if as_json:
        boxes = ([round(edge) for edge in one.box] for one in choices)
        scores = (round(one.score, 4) for one in choices)
        say_json({"choices": [{"box": b, "score": s} for b, s in zip(boxes, scores, strict=True)]})


def _undo(memory_path: Path | None, lesson: int | None, as_json: bool) -> None:
    with showtell.Memory(memory_path) as memory:
        before = {one.id: one.name for one in memory.objects()}
        undone = memory.undo_correction(lesson)
        gone = [before[number] for number in before.keys() - {one.id for one in memory.objects()}]
    if as_json:
        say_json({"undone": undone.id, "source": undone.source})
    else:
        say(f"Undid the correction of {undone.source} (lesson {undone.id}).")
        for name in sorted(gone):
            say(f'Nothing else showed "{name}", so it is forgotten.')


def _report(corrected: showtell.Corrected, as_json: bool, own_memory: bool) -> None:
    if as_json:
        say_json(
            {
                "lesson": corrected.lesson,
                "box": [round(edge) for edge in corrected.box],
                "is": corrected.is_,
                "is_not": corrected.is_not,
                "new": corrected.new,
                "sheet": corrected.sheet and str(corrected.sheet),
                "contradicts": records(corrected.contradicts),
            }
        )
        return
    claims = []
    if corrected.is_ is not None:
        claims.append(f'"{corrected.is_}"' + (" (a new object)" if corrected.new else ""))
    if corrected.is_not is not None:
        claims.append(f'not "{corrected.is_not}"')
    say(f"Learned that the thing at {corners(corrected.box)} is {', '.join(claims)}.")
    if corrected.sheet:
        say(f"See what it cut out: {corrected.sheet}")
    where = ", with the same --memory" if own_memory else ""
    say(f"To take it back{where}: showtell correct --undo --lesson {corrected.lesson}")
