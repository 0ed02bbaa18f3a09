"""The commands that look after a memory: ``list``, ``show``, ``rename``, ``forget``, ``engine``."""

from typing import Annotated

import typer

import showtell
from showtell.cli import options
from showtell.cli.terminal import (
    ProgressBar,
    advise,
    confirm,
    corners,
    counted,
    say,
    say_json,
    say_table,
)


def list_objects(as_json: options.Json = False, memory_path: options.MemoryPath = None) -> None:
    """List the objects that it knows."""
    with showtell.Memory(memory_path) as memory:
        objects = memory.objects()
    if not objects:
        advise(f"Nothing has been taught in {memory.path}. Start with: showtell teach NAME")
    elif as_json:
        for known in objects:
            say_json({"name": known.name, "views": known.views, "lessons": known.lessons})
    else:
        rows = [(known.name, known.views, known.lessons) for known in objects]
        say_table([("Name", "Views", "Lessons"), *rows])


def show(
    name: options.Name,
    lesson: Annotated[int | None, typer.Option(metavar="N", help="Only this lesson.")] = None,
    views: Annotated[
        bool, typer.Option("--views", help="List every view too, by its number on the sheet.")
    ] = False,
    memory_path: options.MemoryPath = None,
) -> None:
    """List an object's lessons, and draw what was cut out."""
    with showtell.Memory(memory_path) as memory:
        lessons = _lessons(memory, name, lesson)
        say(f'"{name}": {_holdings(lessons)}')
        rows = [
            (each.id, each.kind, each.views, f"{each.created.astimezone():%F %R}", each.source)
            for each in lessons
        ]
        say_table([("Lesson", "Kind", "Views", "Taught", "Source"), *rows], "  ")
        if views:
            say()
            _say_views(memory.views(name, lesson))
        say(f"See what it cut out: {memory.contact_sheet(name, lesson)}")


def rename(
    old: Annotated[str, typer.Argument(metavar="OLD", help="The object's name now.")],
    new: Annotated[str, typer.Argument(metavar="NEW", help="What to call it from now on.")],
    yes: options.Yes = False,
    memory_path: options.MemoryPath = None,
) -> None:
    """Rename an object, or merge it into another.

    If NEW is a known name, the two become one object. That cannot be undone, so it asks first.
    """
    with showtell.Memory(memory_path) as memory:
        try:
            memory.rename(old, new)
        except showtell.NameTakenError:
            confirm(f'"{new}" is already known. Merge "{old}" into it, for good?', yes)
            kept = memory.rename(old, new, merge=True)
            holdings = _holdings(memory.lessons(kept))
            say(f'Merged "{old}" and "{new}". "{kept}" now has {holdings}.')
        else:
            say(f'Renamed "{old}" to "{new}".')


def forget(
    name: Annotated[str | None, typer.Argument(metavar="NAME", help="The object's name.")] = None,
    lesson: Annotated[
        int | None, typer.Option(metavar="N", help="Only this lesson; `show` gives the numbers.")
    ] = None,
    view: Annotated[
        int | None,
        typer.Option(metavar="N", help="Only this view; `show --views` gives the numbers."),
    ] = None,
    unnamed: Annotated[
        bool, typer.Option("--unnamed", help="Every discovered thing that nobody has renamed.")
    ] = False,
    yes: options.Yes = False,
    memory_path: options.MemoryPath = None,
) -> None:
    """Erase an object, or one of its lessons or views.

    Its views, all that was derived from them, the frames that nothing else uses and its history are
    erased from the memory file. That cannot be undone, so it asks first.
    """
    if unnamed == (name is not None) or (unnamed and (lesson, view) != (None, None)):
        raise typer.BadParameter("give either a NAME, or --unnamed alone.")
    with showtell.Memory(memory_path) as memory:
        if name is None:
            _forget_unnamed(memory, yes)
            return
        if view is not None:
            _forget_view(memory, name, lesson, view, yes)
            return
        holdings = _holdings(_lessons(memory, name, lesson))
        what = f'"{name}"' if lesson is None else f'lesson {lesson} of "{name}"'
        confirm(f"Forget {what} ({holdings}) for good?", yes)
        memory.forget(name, lesson)
    say(f"Forgot {what}.")


def engine(
    name: Annotated[
        str | None,
        typer.Argument(
            metavar="NAME",
            callback=options.check_engine,
            help=f"The engine to use from now on: {', '.join(showtell.ENGINES)}.",
        ),
    ] = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Print the memory's engine, or change it.

    A new engine learns from the stored views, so nothing has to be taught again.
    """
    with showtell.Memory(memory_path, model=model) as memory:
        if name is not None:
            with ProgressBar() as bar:
                memory.set_engine(name, progress=bar)
        say(memory.engine)


def _say_views(views: list[showtell.ViewInfo]) -> None:
    rows = [
        (
            view.id,
            view.lesson,
            f"{view.role} (overruled)" if view.overruled else view.role,
            corners(view.box),
            view.frame,
            view.source,
        )
        for view in views
    ]
    say_table([("View", "Lesson", "Says", "Box", "Frame", "Source"), *rows], "  ")


def _forget_view(
    memory: showtell.Memory, name: str, lesson: int | None, view: int, yes: bool
) -> None:
    if all(each.id != view for each in memory.views(name, lesson)):
        where = "" if lesson is None else f" in lesson {lesson}"
        raise showtell.UnknownObjectError(
            f'"{name}" has no view {view}{where}. For the numbers: showtell show NAME --views'
        )
    is_last = [each.id for each in memory.views(name) if each.role == "is"] == [view]
    what = f'view {view} of "{name}"' + (", its last, and so the object" if is_last else "")
    confirm(f"Forget {what} for good?", yes)
    memory.forget(name, view=view)
    say(f"Forgot {what}.")


def _forget_unnamed(memory: showtell.Memory, yes: bool) -> None:
    if count := sum(not known.named for known in memory.objects()):
        confirm(f"Forget {counted(count, 'unnamed thing')} for good?", yes)
        say(f"Forgot {counted(len(memory.forget_unnamed()), 'unnamed thing')}.")
    else:
        say("There are no unnamed things to forget.")


def _lessons(memory: showtell.Memory, name: str, only: int | None) -> list[showtell.LessonInfo]:
    lessons = memory.lessons(name)
    chosen = [lesson for lesson in lessons if only in (None, lesson.id)]
    if not chosen:
        numbers = ", ".join(str(lesson.id) for lesson in lessons)
        raise showtell.UnknownObjectError(f'"{name}" has no lesson {only}. It has: {numbers}.')
    return chosen


def _holdings(lessons: list[showtell.LessonInfo]) -> str:
    views = sum(lesson.views for lesson in lessons)
    return f"{counted(views, 'view')} from {counted(len(lessons), 'lesson')}"
