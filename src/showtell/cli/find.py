"""The ``find`` command."""

from __future__ import annotations

from contextlib import ExitStack
from itertools import pairwise
from pathlib import Path
from typing import Annotated, Any

import typer
from typer.core import TyperCommand

import showtell
from showtell.cli import cameras, datasets, integrations, options
from showtell.cli.depth import Depth, DepthUnit, Lens, with_depth
from showtell.cli.hints import parse_box
from showtell.cli.narration import CsvNarrator
from showtell.cli.query import Part, Query, open_saver, parts_of
from showtell.cli.signals import told_to_end
from showtell.cli.terminal import advise
from showtell.finding.result import DEFAULT_LINGER
from showtell.integrations.cluster import LOCAL
from showtell.sources.kinds import classify


def find(
    given: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="SOURCE",
            help="Pictures, videos, ROS bags, folders of them, a camera number or a stream "
            "address. Default: camera 0.",
        ),
    ] = None,
    save: Annotated[
        Path | None,
        typer.Option(
            metavar="TARGET",
            readable=False,
            help="Draw the boxes and masks into this picture, video or folder. Asks before "
            "replacing a file.",
        ),
    ] = None,
    stages: options.Stages = False,
    only: options.Only = None,
    threshold: options.Threshold = showtell.DEFAULT_THRESHOLD,
    thorough: Annotated[
        bool,
        typer.Option(
            "--thorough",
            help="Search more finely and for longer: for small and half-hidden things.",
        ),
    ] = False,
    ignore: Annotated[
        list[str] | None,
        typer.Option(
            metavar="X0,Y0,X1,Y1",
            help="Find nothing in this part of the picture, such as a television. May be given "
            "again.",
        ),
    ] = None,
    topic: options.Topic = None,
    as_json: options.Json = False,
    masks: Annotated[
        bool, typer.Option("--masks", help="With --json: add each outline, as COCO polygons.")
    ] = False,
    as_csv: options.Csv = False,
    as_paths: Annotated[
        bool,
        typer.Option("--paths", help="Print only the path of each picture or video with a find."),
    ] = False,
    skip_empty: Annotated[
        bool,
        typer.Option("--skip-empty", help="Print nothing of pictures and frames without a find."),
    ] = False,
    depth: Depth = None,
    intrinsics: Lens = None,
    depth_unit: DepthUnit = None,
    export: datasets.Folder = None,
    format: datasets.Format = None,
    interval: datasets.Interval = None,
    unnamed: datasets.Unnamed = False,
    events: Annotated[
        bool,
        typer.Option("--events", help="Print only what appears and leaves, and when."),
    ] = False,
    log: Annotated[
        bool,
        typer.Option(
            "--log", help="Keep what appears, moves and leaves, with pictures, for `where`."
        ),
    ] = False,
    place: Annotated[
        str | None,
        typer.Option(metavar="NAME", help="With --log: what to call the source, such as hallway."),
    ] = None,
    every_frame: Annotated[
        bool,
        typer.Option("--every-frame", help="Search every frame in full, not only key frames."),
    ] = False,
    key_frame_rate: options.KeyFrameRate = 1.0,
    recursive: options.Recursive = False,
    ray: Annotated[
        str | None,
        typer.Option(
            "--ray",
            metavar="[ADDRESS]",
            help="Spread the files over this Ray cluster, or over one started on this machine.",
        ),
    ] = None,
    mqtt: integrations.Mqtt = None,
    zones: integrations.Zones = None,
    linger: options.Linger = DEFAULT_LINGER,
    yes: options.Yes = False,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Name and box every known object.

    A box is x0,y0,x1,y1 in pixels of the upright, full-size picture. In footage, key frames are
    searched and tracking fills in the rest. Cameras and streams are watched, all at once, until
    Ctrl-C.
    """
    if masks and not as_json:
        raise typer.BadParameter("--masks goes with --json. To see the masks, use --save.")
    options.check_stages(stages, save)
    if as_csv and (as_json or events):
        raise typer.BadParameter("--csv cannot be used with --json or --events.")
    if as_paths and (as_json or as_csv or events):
        raise typer.BadParameter("--paths cannot be used with --json, --csv or --events.")
    if export and (as_paths or skip_empty):
        raise typer.BadParameter("--paths and --skip-empty cannot be used with --export.")
    datasets.check_usage(
        export, bool(format or unnamed) or interval is not None, any((save, events, ray, mqtt))
    )
    if (log and (export or ray is not None)) or (depth and export):
        raise typer.BadParameter(
            "--log cannot be used with --export or --ray, nor --depth with --export."
        )
    if export and key_frame_rate != 1:
        raise typer.BadParameter("--key-frame-rate cannot be used with --export. Give --interval.")
    if export and zones:
        raise typer.BadParameter("--zone cannot be used with --export. Give --thorough.")
    if place is not None and not log:
        raise typer.BadParameter("--place goes with --log.")
    boxes = integrations.parse_zones(zones or [])
    sources = [options.source(text, topic) for text in given or [options.CAMERA]]
    sources, depth_pictures = with_depth(sources, depth, intrinsics, depth_unit)
    parts = [part for source in sources for part in parts_of(classify(source), recursive)]
    if ray is not None:
        _check_spreadable(parts, save)
    if events:
        parts = _footage(parts)
    query = Query(
        threshold,
        only,
        every_frame,
        recursive,
        as_json,
        masks,
        events,
        as_csv,
        bool(depth or intrinsics or depth_unit),
        depth_pictures and depth_pictures.among(parts),
        key_frame_rate,
        thorough,
        boxes,
        [parse_box(text, "--ignore") for text in ignore or ()],
        skip_empty,
        as_paths,
        linger,
        log,
    )
    with ExitStack() as stack:
        memory = stack.enter_context(showtell.Memory(memory_path, engine=engine, model=model))
        if as_csv:
            CsvNarrator.begin(
                showtell.DEPTH_CSV_HEADER if query.depth_columns else showtell.CSV_HEADER
            )
        if export:
            return datasets.label(memory, parts, query, export, format, interval, unnamed)
        drawn = [part.source for part in parts]
        saver = stack.enter_context(open_saver(save, drawn, yes, stages)) if save else None
        logbook = None
        if log or mqtt is not None:
            logbook = memory.logbook(place=place, zones=boxes, linger=linger, only=only, log=log)
            stack.enter_context(logbook)
        check = stack.enter_context(integrations.sensors(memory, mqtt, sources, logbook))
        if ray is not None and memory.objects():
            from showtell.cli.workers import report_on_cluster

            is_whole = report_on_cluster(query, memory, parts, ray, model, threads or 1)
            statuses = [0 if is_whole else 1]
        else:
            in_turn, at_once = cameras.sorted_out(parts)
            wanted = (part for part in in_turn if not told_to_end.is_set())
            statuses = [query.report(memory, part, saver, check, logbook) for part in wanted]
            if at_once and not told_to_end.is_set():
                statuses += cameras.report(query, memory, at_once, saver, check, logbook)
    if any(statuses):
        raise typer.Exit(max(statuses))


class FindCommand(TyperCommand):
    """Typer has no option whose value may be left out, so a bare ``--ray`` is given one here."""

    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        end = args.index("--") if "--" in args else len(args)
        for at, (word, following) in enumerate(pairwise([*args[:end], "--"])):
            if word == "--ray" and following.startswith("-"):
                args[at] = f"--ray={LOCAL}"
        return super().parse_args(ctx, args)


def _check_spreadable(parts: list[Part], save: Path | None) -> None:
    if any(part.is_live for part in parts):
        raise typer.BadParameter("--ray takes files and folders. Name them before it.")
    if save:
        raise typer.BadParameter("--save cannot be used with --ray.")


def _footage(parts: list[Part]) -> list[Part]:
    """Pictures have no times, so no events."""
    footage = [part for part in parts if not part.paths and part.kind != "picture"]
    if not footage:
        raise typer.BadParameter("--events needs a video, a camera or a stream, not pictures.")
    if len(footage) < len(parts):
        advise("Pictures have no events, and are passed over.")
    return footage
