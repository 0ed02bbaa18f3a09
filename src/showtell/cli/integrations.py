"""The ``ros`` command, and the part of ``find`` that talks to a home."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated

import typer

import showtell
from showtell.cli import options
from showtell.cli.depth import DepthUnit
from showtell.cli.hints import parse_box
from showtell.cli.terminal import advise

Mqtt = Annotated[
    str | None,
    typer.Option(
        "--mqtt",
        metavar="URL",
        help="Publish Home Assistant sensors to this broker: mqtt://user:password@host/kitchen, "
        "or env:VARIABLE.",
    ),
]
Zones = Annotated[
    list[str] | None,
    typer.Option(
        "--zone",
        metavar="NAME=X0,Y0,X1,Y1",
        help="Search this part of the picture finely, and call it so in --log and --mqtt. May be "
        "given again.",
    ),
]


@contextmanager
def sensors(
    memory: showtell.Memory,
    broker: str | None,
    sources: Sequence[options.Source],
    logbook: showtell.Logbook | None,
) -> Iterator[Callable[[], None]]:
    """Publishes the logbook's presences. Gives a call that raises once that has become useless."""
    if broker is None or logbook is None:
        yield lambda: None
        return
    if any(showtell.source_kind(source) not in options.LIVE_KINDS for source in sources):
        raise typer.BadParameter("--mqtt tells what is there now, so give only cameras or streams.")
    from showtell.integrations.home.broker import Address
    from showtell.integrations.home.device import name_after
    from showtell.integrations.home.sensors import DEFAULT_NAME, Sensors

    broker, is_alone = options.from_environment(broker), len(sources) == 1
    given = Address.parse(broker).name if is_alone else ""
    cameras = {given or name_after(str(one)): logbook.presence(str(one)) for one in sources}
    if len(cameras) < len(sources):
        raise typer.BadParameter(
            "two sources would share their sensors. Name them in a file for serve --config."
        )
    name = next(iter(cameras)) if is_alone else DEFAULT_NAME
    with Sensors(memory, broker, cameras, name=name) as home:
        yield home.check


def parse_zones(texts: list[str]) -> dict[str, showtell.Box]:
    zones = {}
    for text in texts:
        name, _, corners = text.rpartition("=")
        if not name.strip() or name in zones:
            raise typer.BadParameter(
                "each needs a name of its own, as in table=10,20,110,140.", param_hint="--zone"
            )
        zones[name] = parse_box(corners, "--zone")
    return zones


def ros(
    ros_arguments: Annotated[
        list[str] | None,
        typer.Argument(metavar="[-- --ros-args ...]", help="Passed on to ROS, as for any node."),
    ] = None,
    topic: Annotated[
        str,
        typer.Option(
            "--topic",
            metavar="TOPIC",
            help="The camera's topic: CompressedImage if it ends in /compressed, else Image.",
        ),
    ] = "image_raw",
    depth: Annotated[
        str | None,
        typer.Option(
            "--depth",
            metavar="TOPIC",
            help="The camera's depth, best aligned to it: publish positions too.",
        ),
    ] = None,
    info: Annotated[
        str | None,
        typer.Option(
            "--info", metavar="TOPIC", help="With --depth: the CameraInfo. Default: beside --topic."
        ),
    ] = None,
    depth_unit: DepthUnit = None,
    only: options.Only = None,
    threshold: options.Threshold = showtell.DEFAULT_THRESHOLD,
    seconds: Annotated[
        float,
        typer.Option(
            metavar="N", min=0.5, callback=options.check_finite, help="How long a lesson lasts."
        ),
    ] = 5,
    key_frame_rate: options.KeyFrameRate = 1.0,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Be a ROS 2 node: images in, vision_msgs/Detection2DArray out.

    It publishes on /showtell/detections, and with --depth a Detection3DArray on
    /showtell/detections_3d. To teach it, set its parameter `name` and call /showtell/teach
    (std_srvs/Trigger) while the thing is waved at the camera.
    """
    if (info or depth_unit) and not depth:
        raise typer.BadParameter("--info and --depth-unit go with --depth.")
    from showtell.integrations.ros.shell import Shell

    with (
        Shell(ros_arguments or [], topic, depth, info, depth_unit) as shell,
        showtell.Memory(memory_path, engine=engine, model=model) as memory,
        memory.follow(threshold=threshold, only=only, key_frame_rate=key_frame_rate) as follower,
    ):
        advise(f"Listening to {shell.topic}. Press Ctrl-C to stop.")
        shell.spin(memory, follower, seconds)
