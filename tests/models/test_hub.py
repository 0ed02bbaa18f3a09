"""A download that fails, from a hub or a proxy on this machine."""

import os
import socket
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

PROGRAM = """if True:
    import time, showtell
    {imports}
    time.sleep = lambda seconds: None  # The hub's client waits between its tries.
    try:
        {call}
    except showtell.ModelError as error:
        print(error)
"""
BACKBONE = PROGRAM.format(
    imports="from showtell.models.weights import DINOV2, weights_from_hub",
    call="weights_from_hub(DINOV2)",
)
WHISPER = PROGRAM.format(
    imports="from showtell.models.whisper import Whisper", call="Whisper(None)"
)


class Refuser(BaseHTTPRequestHandler):
    def refuse(self):
        self.send_response(self.server.status)
        self.send_header("Content-Length", "0")
        self.end_headers()

    do_HEAD = do_GET = do_CONNECT = refuse


@pytest.fixture
def answering():
    """Gives the address of a server that answers everything with that status."""
    with ThreadingHTTPServer(("127.0.0.1", 0), Refuser) as server:
        threading.Thread(target=server.serve_forever, args=[0.01]).start()

        def answering(status):
            server.status = status
            return f"127.0.0.1:{server.server_port}"

        yield answering
        server.shutdown()


@pytest.fixture
def deaf():
    """An address at which nothing listens."""
    with socket.socket() as held:
        held.bind(("127.0.0.1", 0))
        yield f"127.0.0.1:{held.getsockname()[1]}"


@pytest.fixture
def message(tmp_path):
    def message(program=BACKBONE, **settings):
        others = {
            name: value
            for name, value in os.environ.items()
            if not name.startswith("HF_") and not name.lower().endswith("_proxy")
        }
        environment = others | {"HF_HOME": str(tmp_path)} | settings
        return subprocess.check_output([sys.executable, "-c", program], env=environment, text=True)

    return message


@pytest.mark.parametrize(
    ("status", "words"),
    [
        (403, "refused it (403)"),
        (404, "does not have it"),
        (429, "too many requests"),
        (503, "out of order"),
        (200, "no model hub"),
    ],
)
def test_answer_of_the_hub_is_not_blamed_on_the_connection(message, answering, status, words):
    said = message(HF_ENDPOINT=f"http://{answering(status)}")
    assert words in said and "internet" not in said and "SHOWTELL_MODEL" in said


def test_offline_mode_is_named(message, deaf):
    said = message(HF_ENDPOINT=f"http://{deaf}", HF_HUB_OFFLINE="1")
    assert "HF_HUB_OFFLINE" in said and "internet" not in said


@pytest.mark.parametrize("status", [403, 407, None])
def test_proxy_that_refuses_or_is_down_is_named_without_its_password(
    message, answering, deaf, status
):
    proxy = answering(status) if status else deaf
    said = message(HF_ENDPOINT=f"https://{deaf}", HTTPS_PROXY=f"http://me:hunter2@{proxy}")
    assert "HTTPS_PROXY" in said and "internet" not in said and "hunter2" not in said


def test_hub_that_cannot_be_reached_is_blamed_on_the_connection(message, deaf):
    assert "Connect to the internet" in message(HF_ENDPOINT=f"http://{deaf}")


@pytest.mark.torch
def test_speech_model_gives_the_same_reasons(message, answering):
    said = message(WHISPER, HF_ENDPOINT=f"http://{answering(429)}")
    assert "Whisper" in said and "too many requests" in said and "SHOWTELL_WHISPER" in said
