"""The home recipe's own file and command, with a real RTSP server and a real broker."""

import re
import sys
from contextlib import suppress

import httpx2
import pytest

from testbed.clips import card
from testbed.rtsp import RtspCamera
from testbed.servers import free_port
from testbed.web import PATIENCE
from tests.docs.pages import ROOT, blocks
from tests.integrations.home.mosquitto import until
from tests.integrations.home.rooms import running

RECIPE = ROOT / "docs" / "recipes" / "home.md"


@pytest.mark.slow
@pytest.mark.skipif(sys.platform == "win32", reason="needs POSIX signals")
def test_service_waits_for_its_cameras_ends_cleanly_and_keeps_its_link(
    memory, broker, home, tmp_path
):
    memory.teach("keys", card())
    (file := tmp_path / ".config/showtell/home.yaml").parent.mkdir(parents=True)
    file.write_text(f"{blocks(RECIPE, 'yaml')[0]}mqtt: env:BROKER\n")
    command = re.search(r"ExecStart=\S+ (.+)", "".join(blocks(RECIPE, "ini")))[1]
    words = [word.replace("%h", str(tmp_path)) for word in command.split()]
    words += ["--host", "127.0.0.1", "--port", str(port := free_port())]
    camera = RtspCamera(tmp_path)
    secrets = {
        "HALL_CAMERA": camera.address.replace("hunter2", "hunter3"),
        "KITCHEN_CAMERA": camera.address,
        "BROKER": broker.address.removesuffix("/hall"),
    }

    def ask(path):
        token = memory.path.with_suffix(".db.token").read_text().strip()
        address = f"http://127.0.0.1:{port}/api/{path}?token={token}"
        with suppress(httpx2.ConnectError):  # The sensors may be up before the page is.
            return httpx2.get(address, timeout=PATIENCE, trust_env=False).raise_for_status().text
        return ""

    with running(words, secrets) as first:
        until(lambda: home.states(camera="kitchen") == {"keys": "unavailable"})
        until(lambda: ask("cameras").count('"down"') == 2)
        camera.start()
        try:
            until(lambda: home.states(camera="kitchen") == {"keys": "ON"})
            until(lambda: memory.where("keys"))
            until(lambda: '"refused"' in ask("cameras"))
            answers = ask("where") + ask("history") + ask("cameras")
            first.terminate()
            assert first.wait() == 0
        finally:
            camera.stop()
    assert [(stay.place, stay.status) for stay in memory.where("keys")] == [
        ("kitchen", "unwatched")
    ]
    assert home.states(camera="hall") == {"keys": "unavailable"}

    home.messages = {}
    with running(words, secrets) as second:
        until(lambda: home.locations() == {"keys": "kitchen"})
        until(lambda: ask("status"))
    link = re.search(r"http://\S+", first.said)[0]
    assert link in second.said
    assert "Traceback" not in first.said
    assert "hunter" not in first.said + second.said + answers + str(home.history)
    assert b"hunter" not in memory.path.read_bytes()
    assert link.rpartition("=")[2].encode() not in memory.path.read_bytes()
