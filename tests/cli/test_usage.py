import re
import shlex
import subprocess
import sys
from pathlib import Path

import pytest
import typer
from typer.testing import CliRunner

import showtell
from showtell.cli.app import app

COMMANDS = typer.main.get_command(app).commands
REFERENCE = Path(__file__).parents[2] / "docs" / "command-line.md"


@pytest.mark.parametrize("words", [[], *([name] for name in COMMANDS)], ids=str)
def test_every_help_has_examples_that_the_program_accepts(words):
    examples = re.findall(r"^ +showtell (.+)", CliRunner().invoke(app, [*words, "-h"]).stdout, re.M)
    assert examples
    for name, *arguments in map(shlex.split, examples):
        COMMANDS[name].make_context(name, arguments)


def test_reference_has_every_command_and_option():
    reference = REFERENCE.read_text("utf-8")
    for name, command in COMMANDS.items():
        synopsis = re.search(rf"```text\nshowtell {name}\b(.*?)```", reference, re.S)[1]
        options = {word for each in command.params for word in each.opts if word.startswith("--")}
        assert set(re.findall(r"--[a-z-]+", synopsis)) == options


@pytest.mark.parametrize(
    ("command", "says"),
    [
        ("teach", "NAME"),
        ("teach mug a.mp4 --box 1,2,3", "10,20,110,140"),
        ("teach mug a.mp4 --box 1,2,inf,4", "10,20,110,140"),
        ("teach mug a.mp4 --box 50,50,10,10", "left, top, right, bottom"),
        ("teach mug a.mp4 --point here", "320,240"),
        ("teach mug a.mp4 --not-point 1,2", "goes with --point"),
        ("teach mug a.mp4 --seconds 0", "--seconds"),
        ("teach blue mug a.mp4", "quotes"),
        ("find a.jpg --threshold 1.5", "--threshold"),
        ("find a.jpg --threshold nan", "--threshold"),
        ("find a.jpg --engine magic", "patches"),
        ("find a.jpg --csv --json", "--csv"),
        ("find a.mp4 --format yolo", "--export"),
        ("find a.mp4 --export set --save b.mp4", "--save"),
        ("export set --format voc", "yolo"),
        ("engine magic", "patches"),
        ("demo --save demo.txt", ".png"),
    ],
)
def test_wrong_usage_exits_2_and_says_what_is_right(command, says):
    result = CliRunner().invoke(app, shlex.split(command))
    assert (result.exit_code, result.stdout) == (2, "")
    assert says in result.stderr


def test_teach_with_the_name_left_out_does_not_start_the_camera(fresh):
    (fresh.folder / "mug.mp4").touch()
    assert "NAME comes first" in fresh("teach", "mug.mp4", status=2).err


@pytest.mark.parametrize("before", [[], ["blue", "a.jpg"]])
def test_usage_error_does_not_show_a_password(before):
    result = CliRunner().invoke(app, ["teach", *before, "rtsp://me:secret@camera.invalid/live"])
    assert result.exit_code == 2
    assert "camera.invalid" in result.output
    assert "secret" not in result.output


def test_version_is_the_librarys(fresh):
    assert fresh("--version").out == f"showtell {showtell.__version__}\n"


@pytest.mark.parametrize("words", [["--help"], ["list"], ["engine"]], ids=str)
def test_quick_commands_load_no_picture_library(words):
    command = [sys.executable, "-X", "importtime", "-m", "showtell", *words]
    report = subprocess.run(command, capture_output=True, text=True, check=True).stderr
    loaded = set(re.findall(r"\| +(\w+)", report))
    assert "typer" in loaded
    assert not loaded & {"av", "cv2", "numpy", "onnxruntime", "PIL", "scipy", "skimage"}


@pytest.mark.parametrize(
    "address",
    [
        "rtsp://ann:hunter2@127.0.0.1:1/live",
        "rtsp://ann:it's \\ a//hunter2=\n@127.0.0.1:1/live",
        "ann:hunter2@127.0.0.1/live",
        "http://127.0.0.1:1/live?token=hunter2",
    ],
)
def test_address_in_the_wrong_place_is_never_quoted_with_its_password(address):
    mistakes = [
        [address],
        ["discover", "a.jpg", address],
        ["list", address, address],
        ["engine", address],
        ["find", f"--threshold={address}"],
        ["find", "--engine", address],
        ["find", "--device", address],
        ["teach", "mug", "a.jpg", "--box", address],
        ["teach", "mug", "a.jpg", "--point", address],
        ["export", "set", "--format", address],
    ]
    for words in mistakes:
        result = CliRunner().invoke(app, words)
        assert result.exit_code == 2
        assert "hunter2" not in result.output


@pytest.mark.parametrize("words", ["export", "import", "find a.jpg --save", "list --memory"])
def test_address_is_not_taken_for_a_path(tmp_path, monkeypatch, words):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, [*words.split(), "rtsp://ann:hunter2@127.0.0.1:1/out"])
    assert result.exit_code == 2
    assert "rtsp://***@127.0.0.1:1/out is an address" in result.output
    assert not list(tmp_path.iterdir())


def test_address_given_as_a_name_is_masked_in_the_refusal(fresh):
    outcome = fresh("show", "rtsp://ann:hunter2@127.0.0.1:1/live", status=1)
    assert "***@127.0.0.1" in outcome.err and "hunter2" not in outcome.err
