"""Show a camera a thing, tell it the name, and it finds that very thing from then on."""

from importlib import import_module
from typing import TYPE_CHECKING

from showtell.core.areas import Areas
from showtell.core.box import Box
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.errors import (
    AmbiguousError,
    CancelledError,
    ChangedError,
    InputError,
    LessonError,
    LoginError,
    ModelError,
    NameTakenError,
    ShowtellError,
    StoreError,
    UnknownObjectError,
    needs_extra,
)
from showtell.core.events import Event, Reading, Stay
from showtell.core.frame import Frame
from showtell.core.threads import limit_threads
from showtell.datasets.outcomes import Exported, Imported, Labelled, LabelledFrame, Mended
from showtell.discovery.outcomes import Discovered, Thing
from showtell.engines.registry import ENGINES
from showtell.evaluation.figures import Counts, Evaluation
from showtell.finding.camera_settings import CameraSettings, Health
from showtell.finding.result import Result
from showtell.finding.spreadsheet import (
    CSV_HEADER,
    DEPTH_CSV_HEADER,
    EVENT_CSV_HEADER,
    csv_lines,
    event_csv_line,
)
from showtell.memory import Memory
from showtell.models.devices import use_device
from showtell.photos.outcomes import Indexed, IndexedFolder, Linked, Photo, Tagged
from showtell.sources.kinds import Bag, Recording
from showtell.store.catalogue import LessonInfo, ObjectInfo, ViewInfo
from showtell.store.handles import Handle
from showtell.teaching.lesson import Lesson
from showtell.teaching.outcomes import Contradiction, Corrected, Recount, Taught

__all__ = [
    "CSV_HEADER",
    "DEFAULT_THRESHOLD",
    "DEPTH_CSV_HEADER",
    "ENGINES",
    "EVENT_CSV_HEADER",
    "AmbiguousError",
    "Areas",
    "Bag",
    "Box",
    "CameraSettings",
    "Cameras",
    "CancelledError",
    "ChangedError",
    "Coach",
    "Contradiction",
    "Corrected",
    "Counts",
    "Detection",
    "Discovered",
    "DrawingSaver",
    "Evaluation",
    "Event",
    "Exported",
    "Follower",
    "Frame",
    "Handle",
    "Health",
    "Heard",
    "Imported",
    "Indexed",
    "IndexedFolder",
    "InputError",
    "Labelled",
    "LabelledFrame",
    "Lesson",
    "LessonError",
    "LessonInfo",
    "Linked",
    "Logbook",
    "LoginError",
    "Memory",
    "Mended",
    "ModelError",
    "NameTakenError",
    "ObjectInfo",
    "Photo",
    "PhotoLibrary",
    "Presence",
    "Question",
    "Reading",
    "Recording",
    "Recount",
    "Result",
    "Review",
    "ShowtellError",
    "Stay",
    "StoreError",
    "Tagged",
    "Taught",
    "Thing",
    "UnknownObjectError",
    "ViewInfo",
    "WatchedCamera",
    "__version__",
    "can_listen",
    "colour_of",
    "csv_lines",
    "cut_out",
    "draw",
    "event_csv_line",
    "limit_threads",
    "listen",
    "locate",
    "needs_extra",
    "polygons",
    "read_frames",
    "ros_depth",
    "ros_intrinsics",
    "ros_pixels",
    "ros_time",
    "source_kind",
    "source_label",
    "source_parts",
    "tls_context",
    "use_device",
]

# These bring in picture libraries, which `--help` and `list` should not wait for.
_IMPORTED_ON_USE = {
    "Cameras": "showtell.finding.cameras",
    "Coach": "showtell.teaching.coach",
    "DrawingSaver": "showtell.finding.drawing_saver",
    "Follower": "showtell.finding.watch",
    "Heard": "showtell.teaching.spoken_names",
    "Logbook": "showtell.finding.history",
    "PhotoLibrary": "showtell.photos.library",
    "Presence": "showtell.finding.presence",
    "Question": "showtell.teaching.questions",
    "Review": "showtell.teaching.review",
    "WatchedCamera": "showtell.finding.cameras",
    "can_listen": "showtell.teaching.spoken_names",
    "colour_of": "showtell.drawing.boxes",
    "cut_out": "showtell.drawing.contact_sheet",
    "draw": "showtell.drawing.boxes",
    "listen": "showtell.teaching.spoken_names",
    "locate": "showtell.finding.depth",
    "polygons": "showtell.datasets.masks",
    "read_frames": "showtell.sources.opener",
    "ros_depth": "showtell.sources.ros_images",
    "ros_intrinsics": "showtell.sources.ros_images",
    "ros_pixels": "showtell.sources.ros_images",
    "ros_time": "showtell.sources.ros_images",
    "tls_context": "showtell.sources.certificates",
    "source_kind": "showtell.sources.kinds",
    "source_label": "showtell.sources.kinds",
    "source_parts": "showtell.sources.folders",
}

if TYPE_CHECKING:
    from showtell.datasets.masks import polygons
    from showtell.drawing.boxes import colour_of, draw
    from showtell.drawing.contact_sheet import cut_out
    from showtell.finding.cameras import Cameras, WatchedCamera
    from showtell.finding.depth import locate
    from showtell.finding.drawing_saver import DrawingSaver
    from showtell.finding.history import Logbook
    from showtell.finding.presence import Presence
    from showtell.finding.watch import Follower
    from showtell.photos.library import PhotoLibrary
    from showtell.sources.certificates import tls_context
    from showtell.sources.folders import source_parts
    from showtell.sources.kinds import source_kind, source_label
    from showtell.sources.opener import read_frames
    from showtell.sources.ros_images import ros_depth, ros_intrinsics, ros_pixels, ros_time
    from showtell.teaching.coach import Coach
    from showtell.teaching.questions import Question
    from showtell.teaching.review import Review
    from showtell.teaching.spoken_names import Heard, can_listen, listen

    __version__: str
else:

    def __getattr__(name: str) -> object:
        if name == "__version__":
            return import_module("importlib.metadata").version("showtell")
        if name in _IMPORTED_ON_USE:
            return getattr(import_module(_IMPORTED_ON_USE[name]), name)
        raise AttributeError(f"module 'showtell' has no attribute {name!r}")


def __dir__() -> list[str]:
    return __all__
