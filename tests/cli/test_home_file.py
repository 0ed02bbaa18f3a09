"""What ``serve`` makes of its file, and its token. No server is started."""

import json
import os
import stat
from pathlib import Path
from types import SimpleNamespace

import pytest
from typer.testing import CliRunner

import showtell
from showtell.cli.app import app
from showtell.web import server

CAMERA = "rtsp://me:secret@127.0.0.1:9/live"


@pytest.fixture
def serve(tmp_path, monkeypatch):
    """Gives what the server and the cameras would have been given, or else the error."""
    given = SimpleNamespace()

    def cameras(memory, settings, log):
        given.cameras, given.log = settings, log
        return real(memory, {})

    def listen(memory, source, host, port, aliases, token, tls, cameras):
        vars(given).update(memory=memory.path, host=host, port=port, aliases=aliases, token=token)
        return SimpleNamespace(link="", run=lambda: None)

    real = showtell.Memory.cameras
    monkeypatch.setattr(showtell.Memory, "cameras", cameras)
    monkeypatch.setattr(server, "Server", listen)
    monkeypatch.delenv("SHOWTELL_TOKEN", raising=False)

    def run(text, *words, status=0):
        (path := tmp_path / "home.yaml").write_bytes(text if type(text) is bytes else text.encode())
        done = CliRunner().invoke(app, ["serve", "--config", str(path), *words])
        assert done.exit_code == status, done.output
        assert "secret" not in done.output.replace("!secret", "")
        return done.output.removeprefix(str(path)) if status else given

    return run


def test_cameras_come_with_their_settings_and_addresses_from_the_environment(serve, monkeypatch):
    monkeypatch.setenv("HALL", CAMERA)
    given = serve("""
        cameras:
          hall: env:HALL
          kitchen: &usual
            source: rtsp://192.168.1.21/live
            only: [keys, wallet]
            key-frame-rate: 0.5
          desk: {<<: *usual, source: 0, only: keys}
    """)
    assert given.cameras == {
        "hall": showtell.CameraSettings(CAMERA),
        "kitchen": showtell.CameraSettings(
            "rtsp://192.168.1.21/live", only=["keys", "wallet"], key_frame_rate=0.5
        ),
        "desk": showtell.CameraSettings("0", only=["keys"], key_frame_rate=0.5),
    }
    assert given.log is False


def test_names_stay_as_they_are_written(serve):
    names = ["no", "1", "01", "1.10", "null", "2024-01-01", "on", "Küche"]
    lines = [f"  {name}: {{source: {n}, only: [{name}]}}" for n, name in enumerate(names)]
    cameras = serve("\n".join(["cameras:", *lines, "log: yes"])).cameras
    assert [(name, *one.only) for name, one in cameras.items()] == [(n, n) for n in names]


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
def test_json_and_the_encodings_of_windows_are_read(serve, encoding):
    indent = "\t" if encoding == "utf-8" else 2
    text = json.dumps({"cameras": {"\N{DOOR}": 0}, "log": True}, indent=indent)
    given = serve(text.encode(encoding))
    assert (list(given.cameras), given.log) == (["\N{DOOR}"], True)


def test_file_holds_serves_options_and_the_command_line_wins(serve, tmp_path):
    text = "port: 8000\nhost: 0.0.0.0\nallow-host: [a.lan, b.lan]\nmemory: things.db"
    given = serve(text)
    assert (given.port, given.host, list(given.aliases)) == (8000, "0.0.0.0", ["a.lan", "b.lan"])
    assert given.memory == tmp_path / "things.db"
    given = serve(text, "--port", "7468", "--allow-host", "c.lan")  # The default, but given.
    assert (given.port, given.host, list(given.aliases)) == (7468, "0.0.0.0", ["c.lan"])


@pytest.mark.parametrize(
    ("text", "fault"),
    [
        ("log: true\ncamras: {}", 'line 2, camras: there is no such key. Did you mean "cameras"'),
        ("cameras:\n a:\n  source: 0\n  onyl: x", "line 4, cameras.a.onyl: there is no such key"),
        ("cameras:\n a:\n  zones: {}", "drawn on the page"),
        ("cameras:\n a:\n  password: secret", "part of the address"),
        ("cameras:\n a: 0\n b: 1\n a: 2", "line 4, cameras.a: line 2 has that key already"),
        ("cameras:\n hall: 0\n Hall: 1", "line 3, cameras.Hall: line 2 has a camera of that name"),
        ("cameras:\n 1: 0\n '1': 1", "line 3, cameras.1: line 2 has that key already"),
        ("cameras: {a: 0}\ncameras: {b: 1}", "line 2, cameras: line 1 has that key already"),
        ("cameras:\n a: env:NOT_SET", "line 2, cameras.a: the environment variable NOT_SET is"),
        ("cameras:\n a: env:secret!", "line 2, cameras.a: the environment variable named after"),
        ("cameras:\n a:\n b: 0", "line 2, cameras.a: it has no value"),
        ("cameras:\n a: {only: keys}", 'line 2, cameras.a: it has no "source"'),
        ("cameras:\n a: clip.mp4", "line 2, cameras.a: A camera is a number, or an address"),
        ("cameras:\n a: me:secret@host/live", "line 2, cameras.a: A camera is a number"),
        (f"cameras:\n - {CAMERA}", "line 1, cameras: it must hold keys with their values"),
        (f"cameras:\n {CAMERA}: hall", "line 2, cameras.***: a camera's name comes first"),
        (f"cameras:\n a:\n  {CAMERA}: x", "line 3, cameras.a.***: there is no such key"),
        (f"cameras:\n a: {CAMERA}: x", "line 2: this is not YAML"),
        (f"cameras:\n a: '{CAMERA}\nlog: true", "in what begins on line 2"),
        ("cameras:\n a: *secret", "line 2: this is not YAML"),
        ("cameras:\n\ta: 0", "line 2: it holds a tab"),
        ("cameras:\n a: !secret hall", "line 2, cameras.a: tags such as"),
        ("cameras:\n a: &a {<<: *a}", "line 2, cameras.a.<<: it cannot be merged"),
        ("cameras:\n a: {source: 0, only: []}", "cameras.a.only: the list is empty"),
        ("cameras:\n a: {source: 0, threshold: 50}", "cameras.a.threshold: The threshold must"),
        ("cameras:\n a: {source: 0, linger: .nan}", "cameras.a.linger: it must be a number"),
        ("cameras: {a: 0}\nmqtt: me:secret@broker", "line 2, mqtt: A broker's address looks"),
        ("cameras: {a: 0}\nmqtt: {address: mqtt://b, picture: 1}", 'mean "pictures"'),
        ("log: maybe", "line 1, log: it must be true or false"),
        ("\nport: 99999", "line 2, port: "),
        (f"port: {CAMERA}", "line 1, port: "),
        (f"memory: {CAMERA}", "line 1, memory: it must be a path"),
        ("engine: magic", "line 1, engine: 'magic' is not one of"),
        ("# nothing", "is empty"),
        (b"log: true\nhost: \xff", "line 2: it is not text in UTF-8"),
    ],
)
def test_fault_is_named_by_its_line_and_key_and_shows_no_password(serve, text, fault):
    assert fault in serve(text, status=2)


def test_token_outlives_a_restart_until_it_is_renewed(serve):
    first = serve("port: 0").token
    assert serve("port: 0").token == first
    renewed = serve("port: 0", "--new-token").token
    assert first != renewed == serve("port: 0").token
    assert serve("memory: other.db").token != renewed


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_token_is_private_and_one_that_others_could_know_is_not_used(serve):
    first = serve("port: 0").token
    path = Path(os.environ["SHOWTELL_MEMORY"] + ".token")
    assert list(path.parent.iterdir()) == [path]
    path.chmod(0o644)
    assert serve("port: 0").token != first
    assert stat.S_IMODE(path.stat().st_mode) == 0o600
