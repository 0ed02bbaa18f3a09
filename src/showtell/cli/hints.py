"""``--box``, ``--point`` and ``--not-point``, which say what thing is meant."""

import math
from typing import Annotated, TypedDict

import typer

import showtell

NotPoints = Annotated[
    list[str] | None,
    typer.Option("--not-point", metavar="X,Y", help="A point that is not on it. May be repeated."),
]


class Where(TypedDict):
    box: showtell.Box | None
    point: list[list[float]]
    not_point: list[list[float]]


def where(box: str | None, points: list[str] | None, not_points: list[str] | None) -> Where:
    """As the library takes them."""
    if not_points and not (points or box):
        raise typer.BadParameter("--not-point goes with --point or --box.")
    return Where(
        box=None if box is None else parse_box(box),
        point=[parse_numbers(text, "--point", "320,240") for text in points or ()],
        not_point=[parse_numbers(text, "--not-point", "320,240") for text in not_points or ()],
    )


def parse_box(text: str, option: str = "--box") -> showtell.Box:
    box = showtell.Box(*parse_numbers(text, option, example="10,20,110,140"))
    if not box.area:
        raise typer.BadParameter(
            f"{text!r} is empty. The order is left, top, right, bottom.", param_hint=option
        )
    return box


def parse_numbers(text: str, option: str, example: str) -> list[float]:
    count = len(example.split(","))
    try:
        numbers = [float(word) for word in text.split(",")]
    except ValueError:
        numbers = []
    if len(numbers) != count or not all(map(math.isfinite, numbers)):
        raise typer.BadParameter(
            f"{text!r} is not {count} numbers with commas between, such as {example}.",
            param_hint=option,
        )
    return numbers
