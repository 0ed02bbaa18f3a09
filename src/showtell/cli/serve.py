"""The ``serve`` command."""

import os
import sys
import webbrowser
from contextlib import suppress
from pathlib import Path
from typing import Annotated

import typer

import showtell
from showtell.cli import options
from showtell.cli.terminal import advise, say, warn


def serve(
    source: Annotated[
        str | None,
        typer.Argument(
            metavar="SOURCE",
            help="A camera number or stream address of this machine, to offer beside the "
            "browser's own camera.",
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
    no_browser: Annotated[bool, typer.Option("--no-browser", help="Do not open the page.")] = False,
    engine: options.Engine = None,
    memory_path: options.MemoryPath = None,
    model: options.ModelFolder = None,
    threads: options.Threads = None,
    device: options.Device = None,
) -> None:
    """Open a web page for teaching and finding, with an API for other programs."""
    if source is not None and showtell.source_kind(source) not in options.LIVE_KINDS:
        raise typer.BadParameter(
            "SOURCE must be a camera number or a stream address. Drop files on the page."
        )
    if (cert is None) != (key is None):
        raise typer.BadParameter("give --cert and --key together.")

    from showtell.web.access import is_loopback
    from showtell.web.server import Server

    tls = (cert, key) if cert and key else None
    token = os.environ.get("SHOWTELL_TOKEN")
    with showtell.Memory(memory_path, engine=engine, model=model) as memory:
        server = Server(memory, source, host, port, allow_host or [], token, tls)
        say(server.link)
        advise(f"Serving {memory.path}. Ctrl-C stops.")
        if not is_loopback(host) and not tls:
            warn(
                "Without --cert and --key, others on the network can read what is sent, and "
                "browsers on other machines will not use their own cameras."
            )
        # With no desktop, the only browser is one that would take over this terminal.
        has_desktop = sys.platform != "linux" or {"DISPLAY", "WAYLAND_DISPLAY"} & set(os.environ)
        if has_desktop and sys.stdout.isatty() and not no_browser:
            webbrowser.open(server.single_use_link())
        with suppress(KeyboardInterrupt):
            server.run()
