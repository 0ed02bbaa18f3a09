"""Telling when a new name is meant for a thing that discovery has already kept."""

from __future__ import annotations

from collections.abc import Sequence

from showtell.core.box import Box
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.store import catalogue
from showtell.store.database import Database
from showtell.store.overruling import SAME_REGION


def thing_named(
    database: Database, name: str | None, taken_for: Sequence[str], denied: str | None = None
) -> tuple[str, str] | None:
    """The unnamed thing that is to get the name, and the name, for `save_lesson`.

    A known name takes over nothing: there the person may be putting a false find right.

    Args:
        taken_for: what the detector calls the thing shown, likeliest first.
        denied: what the person says that it is not.
    """
    is_named = {one.name: one.named for one in catalogue.list_objects(database)}
    if name is None or name in is_named or not taken_for or taken_for[0] == denied:
        return None
    return None if is_named.get(taken_for[0], True) else (taken_for[0], name)


def found_at(box: Box, found: Sequence[Detection]) -> list[str]:
    """The names that `find` reports for that region, the best fit first."""
    shown = [d for d in found if d.score >= DEFAULT_THRESHOLD and d.box.iou(box) > SAME_REGION]
    return [one.name for one in sorted(shown, key=lambda one: -one.box.iou(box))]
