"""Cameras that are shown scenes at two results a second, in no time at all, and their sensors."""

import os
import subprocess
import sys
import tempfile
from contextlib import ExitStack, contextmanager
from pathlib import Path

from showtell import Box, Detection, Frame, Result
from showtell.integrations.home.sensors import Sensors
from testbed.colours import BLUE, LEFT, RED, RIGHT, chequered
from tests.integrations.home.mosquitto import until

TABLE = {"table": Box(0, 0, 32, 48)}


class Room:
    def __init__(self, presence):
        self.presence, self.time = presence, 0

    def show(self, pixels, keys=None, seconds=5, name="keys"):
        for _ in range(int(2 * seconds)):
            self.time += 0.5
            found = [Detection(name, 0.9, keys)] if keys else []
            self.presence.update(Result("", 0, self.time, found, Frame.of(pixels, time=self.time)))

    def show_keys(self, seconds=5, name="keys"):
        self.show(chequered(RED, BLUE), LEFT, seconds, name)

    def show_keys_aside(self):
        self.show(chequered(None, RED, seed=1), RIGHT)

    def show_none(self):
        self.show(chequered(None, BLUE))

    def drop(self):
        self.presence.update(Result("", 0, self.time, [], error="Gone."))


class House(ExitStack):
    """Each room is an attribute."""

    def __init__(self, memory, address, rooms, log=False, only=None, **options):
        super().__init__()
        with ExitStack() as stack:
            presences = {}
            for name, zones in rooms.items():
                presence = memory.presence(
                    name, place=name, zones=dict(zones), linger=2, only=only, log=log
                )
                presences[name] = stack.enter_context(presence)
                setattr(self, name, Room(presence))
                until(lambda: presence._known)  # noqa: B023
            self.sensors = stack.enter_context(Sensors(memory, address, presences, **options))
            self.push(stack.pop_all())


PROGRAM = """
import pytest
from testbed.colours import install_engine
from showtell.cli import main
from showtell.finding import presence
install_engine(pytest.MonkeyPatch())
presence.SETTLING_SECONDS, presence.SILENCE_SECONDS = 0.2, 3
main()
"""


@contextmanager
def running(words, variables=()):
    """The program as a process, which is killed at the end. Its output is then in `said`."""
    with tempfile.TemporaryFile("w+") as output:
        process = subprocess.Popen(
            [sys.executable, "-c", PROGRAM, *words],
            cwd=Path(__file__).parents[3],
            env=os.environ | dict(variables) | {"no_proxy": "127.0.0.1"},
            stdout=output,
            stderr=output,
        )
        try:
            yield process
        finally:
            process.kill()
            process.wait()
            output.seek(0)
            process.said = output.read()
            print(process.said)
