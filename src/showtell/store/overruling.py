"""Which views count, where corrections contradict each other or a lesson.

It is decided on reading and nothing is erased, so undoing a correction restores what it overruled.
"""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable
from sqlite3 import Connection
from typing import TYPE_CHECKING, NamedTuple

from showtell.core.box import Box
from showtell.core.evidence import Role
from showtell.store.failures import reading_rows

if TYPE_CHECKING:
    from showtell.store.same_picture import StoredPictures

SAME_REGION = 0.5
"""The IoU above which two boxes are about one thing, as in scoring detections."""


class _Claim(NamedTuple):
    view: int
    owner: int
    role: Role
    box: Box
    corrects: bool
    image: str


@reading_rows()
def overruled_views(connection: Connection) -> set[int]:
    """The views that a correction has replaced: a newer correction, if they are one's own."""
    by_size = defaultdict(list)
    # Strongest first. In one correction "is" leads, for a merge can make its two names one.
    for width, height, image, view, owner, role, corrects, *box in connection.execute(
        """SELECT width, height, image, views.id, object, role, kind = 'correction' AS corrects,
            x0, y0, x1, y1
        FROM views JOIN shots ON shots.id = shot JOIN lessons ON lessons.id = lesson
            JOIN frames ON frames.id = frame
        WHERE (width, height) IN (
            SELECT width, height FROM frames JOIN shots ON frames.id = frame
            JOIN lessons ON lessons.id = lesson WHERE kind = 'correction'
        )
        -- An answer ignores its whole picture, and still does if the thing fills most of that.
        AND NOT (role = 'ignore' AND (x0, y0, x1, y1) = (0, 0, width, height))
        ORDER BY role = 'ignore', corrects DESC, lesson DESC, role != 'is'"""
    ):
        by_size[width, height].append(_Claim(view, owner, Role(role), Box(*box), corrects, image))
    if not by_size:
        return set()
    from showtell.store.same_picture import StoredPictures  # Too heavy for `--help`.

    pictures = StoredPictures(connection)
    return {view for claims in by_size.values() for view in _overruled(claims, pictures)}


def _overruled(claims: Iterable[_Claim], pictures: StoredPictures) -> Iterable[int]:
    standing: dict[str, list[_Claim]] = defaultdict(list)
    corrections: list[_Claim] = []
    for claim in claims:
        # A region stays ignored in its own frame, whatever is said of it at another size.
        stronger = standing[claim.image] if claim.role is Role.IGNORE else corrections
        if any(
            _overrules(one, claim) and pictures.are_one(one.image, claim.image) for one in stronger
        ):
            yield claim.view
        else:
            standing[claim.image].append(claim)
            if claim.corrects:
                corrections.append(claim)


def _overrules(stronger: _Claim, weaker: _Claim) -> bool:
    if stronger.box.iou(weaker.box) <= SAME_REGION:
        return False
    if weaker.role is Role.IGNORE:
        # A correction ignores a region only for want of anybody's word on it.
        return weaker.corrects and stronger.role is not Role.IGNORE
    one_name_per_region = stronger.role is weaker.role is Role.IS
    return stronger.corrects and (one_name_per_region or stronger.owner == weaker.owner)
