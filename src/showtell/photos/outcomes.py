"""What the photo library returns."""

from __future__ import annotations

from dataclasses import dataclass, field
from datetime import datetime

from showtell.core.box import Box
from showtell.core.detection import Detection
from showtell.core.frame import Unreadable


@dataclass(frozen=True)
class Photo:
    """One indexed file, and where one object is in it.

    Attributes:
        id: stays when the file is moved or edited.
        source: its absolute path.
        taken: the date that it states, else that of the file.
        size: width and height of the upright picture.
        frame, time: of a video, the frame that shows the object best.
        detections: the object's, best first, without masks.
        is_confirmed: a person has said that the object is in it.
        is_away: it was not there at the last look, as on a disk that is unplugged.
        version: changes with the file's content.
        denied: where the photo stands for a person's no, the regions that are not the object.
    """

    id: int
    source: str
    taken: datetime
    size: tuple[int, int]
    frame: int = 0
    time: float = 0.0
    detections: list[Detection] = field(default_factory=list)
    is_video: bool = False
    is_confirmed: bool = False
    is_away: bool = False
    version: str = field(default="", repr=False)
    denied: list[Box] = field(default_factory=list)

    @property
    def score(self) -> float:
        return self.detections[0].score if self.detections else 0.0


@dataclass(frozen=True)
class IndexedFolder:
    """`photos` counts its videos too. It `is_away` if it is missing or empty.

    It `is_unfinished` while it is being indexed, and after that was cut short.
    """

    path: str
    photos: int
    is_away: bool
    is_unfinished: bool = False


@dataclass(frozen=True)
class Indexed:
    """What `Memory.index` did. All count files.

    Attributes:
        photos: in the whole library now, videos included.
        read: new or changed. A copy of a known photo costs no more than its checksum.
        away: kept although they are not there, as on a disk that is unplugged.
        unreadable: those that no earlier run has named.
    """

    photos: int
    read: int
    moved: int
    removed: int
    away: int
    unreadable: list[Unreadable]


@dataclass(frozen=True)
class Linked:
    """What `Memory.link_photos` did. `links` counts all of ours that the album now holds."""

    links: int
    added: int
    removed: int


@dataclass(frozen=True)
class Tagged:
    """What `Memory.tag_photos` did.

    Attributes:
        changed: the paths of the sidecars that were made, edited or deleted.
        skipped: those that are damaged or cannot be written, and were left as they are.
    """

    changed: list[str]
    skipped: list[Unreadable]
