"""The ``serve`` command."""

from __future__ import annotations

import os
import sys
import webbrowser
from contextlib import ExitStack, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer
from typer.core import TyperCommand

import showtell
from showtell.cli import options
from showtell.cli.terminal import advise, complain, counted, say, warn

if TYPE_CHECKING:
    from showtell.cli.home_file import HomeFile
    from showtell.cli.yaml_file import Entry

_NOT_IN_A_FILE = ("config", "new_token")
_PATHS = ("cert", "key", "memory", "model")


def serve(
    context: typer.Context,
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="SOURCE",
            help="A camera number or stream address of this machine, to offer beside the "
            "browser's own camera.",
        ),
    ] = None,
    config: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            readable=False,
            help="Watch every camera in this YAML file, which may hold these options too.",
        ),
    ] = None,
    port: Annotated[
        int, typer.Option(metavar="N", min=0, max=65535, help="0 takes any free port.")
    ] = 7468,
    host: Annotated[
        str,
        typer.Option(metavar="ADDRESS", help="Where to listen; 0.0.0.0 is everywhere."),
    ] = "127.0.0.1",
    allow_host: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME", help="Answer to this name too, as behind a proxy."),
    ] = None,
    cert: Annotated[
        Path | None,
        typer.Option(metavar="FILE", help="Serve HTTPS, which a phone's camera needs."),
    ] = None,
    key: Annotated[
        Path | None, typer.Option(metavar="FILE", help="The certificate's private key.")
    ] = None,
    new_token: Annotated[
        bool, typer.Option("--new-token", help="Make a new link. Earlier ones stop working.")
    ] = False,
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")] = False,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Open a web page for teaching and finding, with an API for other programs."""
    source = source and options.from_environment(source)
    if source is not None and showtell.source_kind(source) not in options.LIVE_KINDS:
        raise typer.BadParameter(
            "SOURCE must be a camera number or a stream address. Drop files on the page."
        )
    if (cert is None) != (key is None):
        raise typer.BadParameter("give --cert and --key together.")
    if new_token and os.environ.get("SHOWTELL_TOKEN"):
        raise typer.BadParameter("the token is SHOWTELL_TOKEN's. Change that, or unset it.")

    from showtell.web.access import is_loopback
    from showtell.web.server import Server
    from showtell.web.token import kept_token

    home: HomeFile | None = context.obj
    tls = (cert, key) if cert and key else None
    with suppress(KeyboardInterrupt), ExitStack() as stack:
        memory = stack.enter_context(showtell.Memory(memory_path, engine=engine, model=model))
        token = os.environ.get("SHOWTELL_TOKEN") or kept_token(memory.path, renew=new_token)
        cameras = _watch(memory, home, stack) if home and home.cameras else None
        server = Server(memory, source, host, port, allow_host or [], token, tls, cameras)
        say(server.link)
        watching = f", and watching {counted(len(cameras), 'camera')}" if cameras else ""
        advise(f"Serving {memory.path}{watching}. Ctrl-C stops.")
        if not is_loopback(host) and not tls:
            warn(
                "Without --cert and --key, others on the network can read what is sent, and "
                "browsers on other machines will not use their own cameras."
            )
        # With no desktop, the only browser is one that would take over this terminal.
        has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
        if has_desktop and sys.stdout.isatty() and not no_browser:
            webbrowser.open(server.single_use_link())
        server.run()


def _watch(memory: showtell.Memory, home: HomeFile, stack: ExitStack) -> showtell.Cameras:
    cameras = stack.enter_context(memory.cameras(home.cameras, log=home.log))
    if home.broker:
        from showtell.integrations.home.sensors import Sensors

        presences = {name: camera.presence for name, camera in cameras.items()}
        sensors = Sensors(memory, home.broker, presences, pictures=home.pictures, persists=True)
        stack.enter_context(sensors)
    if not home.log:
        advise('No history is kept, so nobody can ask where things are. Add "log: true" for that.')
    return cameras


class ServeCommand(TyperCommand):
    """Takes from the file whichever options the command line leaves out."""

    def invoke(self, ctx: Any) -> Any:
        if ctx.params["config"] is not None:
            try:
                self._read_file(ctx)
            except showtell.InputError as error:
                complain(str(error))
                raise typer.Exit(options.WRONG_USAGE) from None
        return super().invoke(ctx)

    def _read_file(self, ctx: Any) -> None:
        from showtell.cli.home_file import read_home_file

        keys = {
            one.opts[0].removeprefix("--").replace("-", "_"): one
            for one in self.params
            if one.opts[0].startswith("--") and one.name not in _NOT_IN_A_FILE
        }
        ctx.obj = home = read_home_file(Path(ctx.params["config"]), keys)
        for key, entry in home.options.items():
            option = keys[key]
            if ctx.get_parameter_source(option.name).name != "COMMANDLINE":
                with entry.blamed():
                    ctx.params[option.name] = option.process_value(ctx, _value(key, entry))


def _value(key: str, entry: Entry) -> object:
    if key in _PATHS:  # A service is seldom started in the folder of its file.
        if "://" in entry.text():
            raise entry.fault("it must be a path, not an address.")
        return str(entry.file.parent / os.path.expanduser(entry.text()))  # noqa: PTH111
    return {"allow_host": entry.texts, "no_browser": entry.flag}.get(key, entry.text)()
