"""The library's front door. It only delegates, and imports what is heavy when first asked to."""

from __future__ import annotations

import os
from collections.abc import Callable, Collection, Generator, Iterable, Iterator, Mapping
from datetime import datetime
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING

from showtell.core.areas import Areas
from showtell.core.closable import Closable
from showtell.core.detection import DEFAULT_THRESHOLD, Detection
from showtell.core.events import Event, Stay
from showtell.core.job import Cancel, Job, Progress
from showtell.core.names import listed_names
from showtell.datasets.outcomes import DEFAULT_INTERVAL
from showtell.engines.detector_cache import DetectorCache
from showtell.finding.result import DEFAULT_LINGER, Result
from showtell.finding.schedule import check_key_frame_rate
from showtell.finding.search import Boxes, Search
from showtell.store import catalogue, edits
from showtell.store.areas import read_areas, write_areas
from showtell.store.catalogue import LessonInfo, ObjectInfo, ViewInfo, list_views
from showtell.store.database import Database, memory_path
from showtell.store.handles import Handle, handles
from showtell.store.history import queries
from showtell.teaching.lesson import BoxLike, PointsLike, read_hint
from showtell.teaching.outcomes import DEFAULT_PICTURES, DEFAULT_QUESTIONS, DEFAULT_SECONDS

if TYPE_CHECKING:
    from PIL.Image import Image

    from showtell.datasets.outcomes import Exported, Imported, Labelled, Mended
    from showtell.discovery.outcomes import Discovered
    from showtell.evaluation.figures import Evaluation
    from showtell.finding.camera_settings import CameraSettings
    from showtell.finding.cameras import Cameras, Listener
    from showtell.finding.history import Logbook
    from showtell.finding.presence import Presence
    from showtell.finding.watch import Follower
    from showtell.photos.indexing import Spread
    from showtell.photos.library import PhotoLibrary
    from showtell.photos.outcomes import Indexed, Linked, Photo, Tagged
    from showtell.sources.depth_maps import DepthLike, IntrinsicsLike
    from showtell.sources.kinds import PictureLike, SourceLike
    from showtell.teaching.lesson import Lesson
    from showtell.teaching.outcomes import Corrected, Taught
    from showtell.teaching.questions import Question
    from showtell.teaching.review import Review


class Memory(Closable):
    """The objects taught so far, in one file. Threads may share it, and processes the file.

    Long calls take two hooks: ``progress(stage, done, total)``, and ``cancel()``, which stops the
    call with `CancelledError` by returning true. Whatever a user can cause is a `ShowtellError`.

    Args:
        path: the file; else ``SHOWTELL_MEMORY``, else one in the user's data folder. It is created
            by the first write. One that is not a memory, or is too new, raises `StoreError`.
        engine: use this one, whichever the memory has recorded.
        model: a folder holding the pretrained network; else ``SHOWTELL_MODEL``, else the hub.
    """

    def __init__(
        self,
        path: str | os.PathLike[str] | None = None,
        *,
        engine: str | None = None,
        model: str | os.PathLike[str] | None = None,
    ) -> None:
        self._database = Database(memory_path(path))
        self._database.check()
        self._database.erase_leftovers()
        self._database.tidy()
        self._detectors = DetectorCache(
            self._database, engine, None if model is None else Path(model)
        )

    def __repr__(self) -> str:
        return f"Memory({str(self.path)!r})"

    def close(self) -> None:
        """Let go of the loaded models. Every change is on disk already."""
        self._detectors.release()

    @property
    def path(self) -> Path:
        return self._database.path

    @property
    def engine(self) -> str:
        """The one given to this `Memory`, else the one recorded in the file, else the default."""
        return self._detectors.engine

    def set_engine(
        self, name: str, *, progress: Progress | None = None, cancel: Cancel | None = None
    ) -> None:
        """Have that engine learn the stored views, then record it as this memory's."""
        self._detectors.switch_engine(name, Job(progress, cancel))

    def teach(
        self,
        name: str,
        source: SourceLike = 0,
        *,
        box: BoxLike | None = None,
        point: PointsLike | None = None,
        not_point: PointsLike | None = None,
        seconds: float = 5.0,
        countdown: int = 0,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Taught:
        """`prepare` a lesson and `save` it. A name that is already known gains views."""
        from showtell.teaching.teach import prepare, teach

        job = Job(progress, cancel)
        hint = read_hint(box, point, not_point)
        prepared = partial(prepare, self._detectors, source, hint, seconds, countdown, job)
        return teach(self._detectors, name, prepared, job)

    def prepare(
        self,
        source: SourceLike = 0,
        *,
        box: BoxLike | None = None,
        point: PointsLike | None = None,
        not_point: PointsLike | None = None,
        seconds: float = 5.0,
        countdown: int = 0,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Lesson:
        """Cut out the thing being shown, saving nothing. Raises `LessonError` if there is none.

        Args:
            source: a picture, a folder, a video, a camera number, a stream address, or frames.
            box: ``x0, y0, x1, y1`` round the thing, in pixels of the first frame or photo.
            point: ``x, y`` on the thing, or a list of such points.
            not_point: the same, on what is no part of it.
            seconds: how long to record a camera or stream.
            countdown: seconds to count down before that, through `progress`.
        """
        from showtell.teaching.teach import prepare

        hint = read_hint(box, point, not_point)
        return prepare(self._detectors, source, hint, seconds, countdown, Job(progress, cancel))

    def save(
        self,
        name: str,
        lesson: Lesson,
        *,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Taught:
        """Keep a lesson under a name. It is saved whole, or this raises and nothing is."""
        from showtell.teaching.teach import save

        return save(self._detectors, name, lesson, Job(progress, cancel))

    def import_labels(
        self,
        path: str | os.PathLike[str],
        *,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Imported:
        """Add the views that are new in labels, photos or another memory, whole or not at all.

        Args:
            path: COCO, YOLO, Pascal VOC, CVAT or CSV labels or their folder, a folder with a
                subfolder of photos for each name, a folder of cut-outs, a zip of any of these, a
                Teachable Machine project, or another memory's file.
        """
        from showtell.datasets.importer import import_path

        return import_path(self._detectors, Path(path), Job(progress, cancel))

    def import_corrections(
        self,
        path: str | os.PathLike[str],
        *,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Mended:
        """Learn what a person changed in a data set from this memory's `label` or `export`.

        A deleted box is a no, an added or moved one a yes, and a renamed one both. An untouched
        one is a yes if those would lose it. What is new is one correction, whole or not at all.
        """
        from showtell.datasets.mending.learner import import_corrections

        return import_corrections(self._detectors, Path(path), Job(progress, cancel))

    def export(
        self,
        folder: str | os.PathLike[str],
        format: str = "coco",
        *,
        only: str | Iterable[str] | None = None,
        unnamed: bool = False,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Exported:
        """Write the stored views into a new or empty folder, as ``coco`` or ``yolo``.

        Discoveries that nobody has named are left out, unless `unnamed` or `only` asks for them.
        """
        from showtell.datasets.exporter import export_views

        job = Job(progress, cancel)
        return export_views(self._database, Path(folder), format, only, unnamed, job)

    def correct(
        self,
        picture: PictureLike,
        *,
        box: BoxLike | None = None,
        point: PointsLike | None = None,
        not_point: PointsLike | None = None,
        outline: Detection | None = None,
        is_: str | None = None,
        is_not: str | None = None,
        missed: str | None = None,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Corrected:
        """Say what one region of a picture is, or is not. The next search heeds it.

        With no place, the one find called `is_not`, or else `is_`, is meant. If there are several,
        this raises `AmbiguousError`, which lists them.

        Args:
            box: ``x0, y0, x1, y1`` round the thing meant; a detection's will do.
            point: ``x, y`` in place of a box: the detection under it, else the thing there.
                With several, or with `not_point`, what `outline` gives.
            outline: in place of those, an answer of `outline`, which is saved just as it is.
            is_: the thing's name, which may be new.
            is_not: a known name that is wrong for it. May be given with `is_`.
            missed: in place of both, a known object that is there and was not found.
        """
        from showtell.teaching.corrections import Remark, correct

        remark = Remark.checked(is_, is_not, missed)
        hint = read_hint(box, point, not_point)
        return correct(self._detectors, picture, hint, outline, remark, Job(progress, cancel))

    def outline(
        self,
        picture: PictureLike,
        *,
        box: BoxLike | None = None,
        point: PointsLike | None = None,
        not_point: PointsLike | None = None,
    ) -> Detection:
        """The thing in that box or at those points, as a nameless detection. Nothing is saved.

        The last few pictures stay encoded, so a further click on one answers at once.
        """
        from showtell.teaching.teach import outline

        return outline(self._detectors, picture, read_hint(box, point, not_point))

    def undo_correction(self, lesson: int | None = None) -> LessonInfo:
        """Erase the latest correction, or the one with that id. Returns what it was."""
        undone = edits.undo_correction(self._database, lesson)
        self._detectors.invalidate()
        return undone

    def questions(
        self,
        *sources: SourceLike,
        limit: int = DEFAULT_QUESTIONS,
        only: str | Iterable[str] | None = None,
        recursive: bool = False,
        pictures: int = DEFAULT_PICTURES,
        seconds: float = DEFAULT_SECONDS,
        indexed: bool = False,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Review:
        """Search the sources once. Iterate over the result for questions on its doubtful finds.

        Args:
            sources: what `watch` takes, or lists of paths. With none, see `follow`.
            limit: the most questions about each object.
            only: ask about just this name, or these; else about all that a person has named.
            pictures: of more photos and frames than this, an even sample is searched.
            seconds: how long to watch a camera or stream.
            indexed: have the photo index pick the pictures, from those folders or from all.
        """
        from showtell.photos.sampling import sources_to_review
        from showtell.teaching.review import Review

        review = Review(self._detectors, limit, only := listed_names(only))
        if indexed:
            job = Job(progress, cancel)
            sources = tuple(sources_to_review(self._detectors, sources, only, pictures, job))
        if sources or indexed:
            review.add(
                *sources,
                recursive=recursive,
                pictures=pictures,
                seconds=seconds,
                progress=progress,
                cancel=cancel,
            )
        return review

    def answer(self, question: Question, yes: bool, *, is_: str | None = None) -> Corrected:
        """Save an answer as a correction. It says nothing of the rest of the picture.

        Args:
            is_: with a no, what the thing is. The name may be new.
        """
        from showtell.teaching.questions import answer

        return answer(self._detectors, question, yes, is_)

    def discover(
        self,
        source: SourceLike = 0,
        *,
        seconds: float | None = None,
        until: Callable[[], bool] | None = None,
        on_result: Callable[[Result], None] | None = None,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Discovered:
        """Find the things in a source with no help, and keep new ones as thing-1, thing-2, ...

        Known objects are reported by their names, and those that a person named are never changed.
        A camera, stream or iterator is learned and saved stretch by stretch, so an interruption
        loses only the last.

        Args:
            seconds: how long to watch a camera or stream; else until `until` says so.
            until: asked often; true finishes the stretch in hand, saves it and returns.
            on_result: called for every tenth frame, or each picture, with the final names.
        """
        from showtell.discovery.discover import discover

        return discover(self._detectors, source, seconds, until, on_result, Job(progress, cancel))

    def find(
        self,
        picture: PictureLike,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        only: str | Iterable[str] | None = None,
        thorough: bool = False,
        zones: Boxes = (),
        ignore: Boxes = (),
        depth: DepthLike | None = None,
        intrinsics: IntrinsicsLike | None = None,
        depth_unit: float | None = None,
    ) -> list[Detection]:
        """The known objects in one picture, best first.

        Args:
            picture: a path, a Pillow image, or a (height, width, 3) uint8 RGB array.
            threshold: the lowest score to report; 0 gives the best guesses.
            only: report just this name, or these. An unknown one raises `UnknownObjectError`.
            thorough: search more finely and for longer, for small and half-hidden things.
            zones: boxes, each ``x0, y0, x1, y1``, that are also searched at their own resolution.
            ignore: boxes in which nothing is found. A zone or one of these that lies outside the
                picture raises `InputError`.
            depth: a file or array of the picture's size, in 16-bit millimetres or floating-point
                metres. Each detection then has a `position` and a `size`.
            intrinsics: with `depth`, ``fx, fy, cx, cy`` in pixels, or the 3x3 camera matrix.
            depth_unit: the metres in one step of `depth`, if it has another unit.
        """
        from showtell.finding.depth import located
        from showtell.sources.depth_maps import with_depth
        from showtell.sources.pictures import read_picture

        search = Search(
            self._detectors, threshold, only, thorough=thorough, zones=zones, ignore=ignore
        )
        frame = read_picture(picture, advice="Use watch() for it.")
        frame = with_depth(frame, depth, intrinsics, depth_unit)
        return located(search.result(frame)).detections

    def watch(
        self,
        source: SourceLike,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        only: str | Iterable[str] | None = None,
        thorough: bool = False,
        zones: Boxes = (),
        ignore: Boxes = (),
        every_frame: bool = False,
        key_frame_rate: float = 1.0,
        recursive: bool = False,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Generator[Result, None, None]:
        """A result for every frame of any source, with whatever the memory knows by then.

        In footage the engine searches key frames, and tracking carries its boxes between them.
        An unreadable file in a folder gives a result with an `error`, and the rest go on. So does
        a stream each time that it drops.

        Args:
            zones, ignore: as for `find`. Change in an ignored area costs no search.
            every_frame: search each frame in full, which is many times slower.
            key_frame_rate: about how many full searches a second of moving footage gets.
            recursive: search the folders inside a folder too.
        """
        from showtell.finding.watch import watch

        check_key_frame_rate(key_frame_rate)
        job = Job(progress, cancel)
        search = Search(
            self._detectors, threshold, only, job, thorough=thorough, zones=zones, ignore=ignore
        )
        return watch(search, source, every_frame, key_frame_rate, recursive, job)

    def index(
        self,
        *folders: str | os.PathLike[str],
        spread: Spread | None = None,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Indexed:
        """Add folders to the photo library, with those inside them; with none, update them all.

        It needs no lesson. Only new and changed files are read, and what is done outlasts a kill.

        Args:
            spread: a generator like ``map``, which may run its call on other machines.
        """
        from showtell.photos.indexing import update

        return update(self._detectors, folders, spread, Job(progress, cancel))

    def photos(
        self,
        name: str,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Generator[Photo, None, None]:
        """The indexed photos that show an object, each as soon as a search like `find`'s says so.

        The index picks the photos to search, the likeliest first, and keeps the verdicts.
        """
        from showtell.photos.asking import photos

        return photos(self._detectors, name, threshold, Job(progress, cancel))

    def link_photos(
        self,
        name: str | None,
        folder: str | os.PathLike[str],
        *,
        threshold: float = DEFAULT_THRESHOLD,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Linked:
        """Keep a link in the folder to each of an object's `photos`, and touch nothing else there.

        The links of forgotten objects go. With no name, that is all.
        """
        from showtell.photos.sharing import link_photos

        return link_photos(self._detectors, name, folder, threshold, Job(progress, cancel))

    def tag_photos(
        self,
        name: str | None,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Tagged:
        """Keep an object's keyword and regions in the XMP sidecars of its `photos`, and no others.

        Renamed objects' tags follow, and forgotten ones' go. With no name, that is all.
        """
        from showtell.photos.sharing import tag_photos

        return tag_photos(self._detectors, name, threshold, Job(progress, cancel))

    @property
    def library(self) -> PhotoLibrary:
        """The indexed folders and photos, and the verdicts so far."""
        from showtell.photos.library import PhotoLibrary

        return PhotoLibrary(self._detectors)

    def follow(
        self,
        *,
        threshold: float = DEFAULT_THRESHOLD,
        only: str | Iterable[str] | None = None,
        zones: Boxes = (),
        ignore: Boxes = (),
        key_frame_rate: float = 1.0,
        review: Review | None = None,
    ) -> Follower:
        """`watch` for callers that own the frames: push each one in, and get its result at once.

        This call loads the engine, so that no push has to.

        Args:
            zones, ignore, key_frame_rate: as for `watch`.
            review: one from `questions`, which gains the doubtful finds at no further search.
        """
        from showtell.finding.watch import Follower

        listener = review.consider if review else None
        search = Search(
            self._detectors, threshold, only, listener=listener, zones=zones, ignore=ignore
        )
        return Follower(search, False, key_frame_rate)

    def cameras(
        self,
        cameras: Mapping[str, str | int | CameraSettings],
        *,
        log: bool | Logbook = False,
        on_result: Listener | None = None,
    ) -> Cameras:
        """Watch these cameras in the background, each with its `areas`, until that is closed.

        Args:
            cameras: by name, each one's address or number, or that with further settings.
            log: keep a history, in which a camera's name is its place. Or a logbook, whose
                presences they then feed; close it after them.
            on_result: called with a camera, its next result and the events that this settles,
                on that camera's own thread.
        """
        from showtell.finding.cameras import Cameras

        return Cameras(self._detectors, cameras, log, on_result)

    def areas(self, camera: str) -> Areas | None:
        """The zones and ignored areas of the camera by that name; None if it has none."""
        return read_areas(self._database, camera)

    def set_areas(self, camera: str, areas: Areas) -> None:
        """Replace them. Any process that is watching that camera heeds them within a second."""
        write_areas(self._database, camera, areas)

    def logbook(
        self,
        *,
        place: str | None = None,
        zones: Mapping[str, tuple[float, float, float, float]] | None = None,
        linger: float = DEFAULT_LINGER,
        only: str | Iterable[str] | None = None,
        identity: str | None = None,
        log: bool = True,
    ) -> Logbook:
        """Keep a history: add each result of `watch` or a `Follower` to this, and close it.

        Args:
            place: what to call the source, such as ``hallway``.
            zones: names for parts of its picture, each ``x0, y0, x1, y1``.
            linger: seconds for which a thing's place must be seen empty before it has left.
            only: what the search was given, so that other things are not taken to be gone.
            identity: what tells a live source from all others, in place of its address.
            log: if false, nothing is written.
        """
        from showtell.finding.history import Logbook

        return Logbook(self._database, place, zones or {}, linger, only, identity, log)

    def presence(
        self,
        source: str | int,
        *,
        place: str | None = None,
        zones: Mapping[str, tuple[float, float, float, float]] | None = None,
        linger: float = DEFAULT_LINGER,
        only: str | Iterable[str] | None = None,
        identity: str | None = None,
        log: bool = False,
    ) -> Presence:
        """What is in one source, heeding answers and renames. Update it with each result.

        Close it. The other arguments are those of `logbook`.

        Args:
            source: its address, number or path, or any name for frames that are pushed.
        """
        from showtell.finding.history import Logbook

        logbook = Logbook(self._database, place, zones or {}, linger, only, identity, log)
        return logbook.presence(source, closes_logbook=True)

    def where(self, name: str | None = None, *, limit: int | None = None) -> list[Stay]:
        """An object's last stay in each logged source, newest first.

        With no name, the very last stay of each object.
        """
        return queries.last_stays(self._database, name, limit)

    def history(
        self, name: str | None = None, *, since: datetime | None = None, limit: int | None = None
    ) -> Iterator[Event]:
        """The logged events, or one object's, oldest first. With a `limit`, the newest so many."""
        return queries.events(self._database, name, since, limit)

    def stays(
        self,
        name: str,
        *,
        since: datetime | None = None,
        until: datetime | None = None,
        limit: int | None = None,
    ) -> list[Stay]:
        """An object's logged stays, or those that reach into that time, newest first."""
        return queries.stays(self._database, name, since, until, limit)

    def stay_picture(self, stay: int, *, close_up: bool = False) -> Image:
        """A stay's last frame, with the thing boxed. Raises `UnknownObjectError` if it has none.

        Args:
            close_up: only the thing and its surroundings, finer, and with nothing drawn.
        """
        from showtell.finding.history import picture_of_stay

        return picture_of_stay(self._database, stay, close_up)

    def deny(
        self, stay: int, *, progress: Progress | None = None, cancel: Cancel | None = None
    ) -> Corrected:
        """Say that a stay was no sighting of its object. That is a no on the stay's picture.

        Like any no, it takes the sighting out of `where`, `history` and the sensors, until
        `undo_correction`. Raises `UnknownObjectError` if the stay has no picture.
        """
        from showtell.teaching.denials import deny

        return deny(self._detectors, stay, Job(progress, cancel))

    def clear_history(self, name: str | None = None) -> None:
        """Erase for good the whole history, or one object's, with its pictures."""
        queries.clear(self._database, name)

    @property
    def history_days(self) -> float:
        """For how long the history is kept."""
        return queries.days_kept(self._database)

    def keep_history(self, days: float) -> None:
        """Keep it for that long from now on, and erase what is older."""
        queries.keep_days(self._database, days)

    def serialize(self) -> bytes:
        """The content of a memory file that knows all that this one does, without its history."""
        return queries.without_history(self._database)

    def label(
        self,
        *sources: SourceLike,
        folder: str | os.PathLike[str],
        format: str = "coco",
        interval: float = DEFAULT_INTERVAL,
        threshold: float = DEFAULT_THRESHOLD,
        only: str | Iterable[str] | None = None,
        thorough: bool = False,
        ignore: Iterable[tuple[float, float, float, float]] = (),
        unnamed: bool = False,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Labelled:
        """Write videos or pictures, with the known objects labelled, as a data set to train on.

        Args:
            folder: a new or empty one.
            format: ``coco`` or ``yolo``.
            interval: the least seconds between frames. Near-duplicates are skipped too.
            ignore: as for `find`.
            unnamed: also label discoveries that nobody has named.
        """
        from showtell.datasets.labelling.labeller import LabelOptions, label

        settings = LabelOptions(format, interval, threshold, only, unnamed, thorough, list(ignore))
        return label(self._detectors, sources, Path(folder), settings, Job(progress, cancel))

    def evaluate(
        self,
        truth: str | os.PathLike[str],
        *,
        threshold: float | None = None,
        given_boxes: bool = False,
        report: str | os.PathLike[str] | None = None,
        progress: Progress | None = None,
        cancel: Cancel | None = None,
    ) -> Evaluation:
        """Measure how well the known objects are found in labelled pictures.

        A picture that cannot be read is listed in the result's `unreadable`, and the rest go on.

        Args:
            truth: a COCO file, or the folder holding one. Pictures without boxes count too.
            threshold: the lowest score that counts; else 0.5, or 0 with `given_boxes`.
            given_boxes: only name the true boxes, without searching.
            report: an HTML file to write, for its owner alone and never over an input.
        """
        from showtell.evaluation.evaluate import evaluate

        page = None if report is None else Path(report)
        job = Job(progress, cancel)
        return evaluate(self._detectors, Path(truth), threshold, given_boxes, page, job)

    def objects(self) -> list[ObjectInfo]:
        """Every known object, oldest first."""
        return catalogue.list_objects(self._database)

    def handles(self, ids: Collection[int]) -> dict[int, Handle]:
        """For each `ObjectInfo.id`, a name for other programs that no rename changes.

        An object gets its handle when first asked for it. In a merge, the one that is kept keeps
        its own, or else inherits the other's.
        """
        return handles(self._database, ids)

    def lessons(self, name: str) -> list[LessonInfo]:
        """The lessons about one object, oldest first."""
        return catalogue.list_lessons(self._database, name)

    def views(self, name: str, lesson: int | None = None) -> list[ViewInfo]:
        """An object's views and counter-examples, or those of one lesson, oldest first."""
        return list_views(self._database, name, lesson)

    def view_picture(self, name: str, view: int) -> Image:
        """One of `views`, by its id, as an RGBA picture that is clear outside its mask."""
        from showtell.teaching.sheets import picture_of_view

        return picture_of_view(self._database, name, view)

    def contact_sheet(self, name: str, lesson: int | None = None) -> Path:
        """Draw an object's views, or one lesson's, into a picture beside the memory."""
        from showtell.teaching.sheets import make_sheet

        return make_sheet(self._database, name, lesson)

    def check_revisions(self, revisions: Collection[str]) -> None:
        """Raise `ChangedError` unless each is still the `revision` of one of `objects`.

        The calls that take `revisions` check them in one step with their change, so that what a
        person agreed to cannot befall an object that has taken the name since.
        """
        with self._database.reading() as connection:
            catalogue.check_revisions(connection, revisions)

    def rename(
        self, old: str, new: str, *, merge: bool = False, revisions: Collection[str] = ()
    ) -> str:
        """Onto a known name this raises `NameTakenError`, unless `merge` makes the two one.

        Returns the name that it has then: merged with an unnamed thing, it keeps its own.
        """
        name = edits.rename(self._database, old, new, merge=merge, revisions=revisions)
        self._detectors.invalidate()
        return name

    def forget(
        self,
        name: str,
        lesson: int | None = None,
        *,
        view: int | None = None,
        revisions: Collection[str] = (),
    ) -> None:
        """Erase an object for good, or only what one lesson says about it, or one view."""
        edits.forget(self._database, name, lesson, view, revisions)
        self._detectors.invalidate()

    def forget_unnamed(self, *, revisions: Collection[str] = ()) -> list[str]:
        """Erase for good every discovered object that nobody has renamed. Returns their names.

        With `revisions`, only those objects go.
        """
        forgotten = edits.forget_unnamed(self._database, revisions)
        self._detectors.invalidate()
        return forgotten
