"""`showtell review`: in this process with the stand-in engine, and once as the real program."""

import json
import re
import signal
import subprocess
from pathlib import Path

import pytest
from PIL import Image
from typer.testing import CliRunner

from showtell.cli.app import app
from testbed.colours import BLUE, DULL_BLUE, DULL_RED, RED, picture, tell_likeness, write_photos


@pytest.fixture
def run(memory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    memory.teach("mug", picture(RED))
    memory.teach("cap", picture(BLUE))
    write_photos(tmp_path / "photos", DULL_RED, DULL_RED, DULL_RED, DULL_BLUE)

    def run(*words, typed="", status=0):
        words = ["review", "photos", *words, "--memory", str(memory.path)]
        outcome = CliRunner().invoke(app, words, input=typed)
        assert outcome.exit_code == status, outcome.output
        return outcome

    return run


def roles(memory, name):
    return [view.role for view in memory.views(name)[1:]]


def test_one_at_a_time_with_a_slip_a_typo_and_the_summary(run, memory):
    printed = run(typed="n\nu\nmaybe\nY\nis Ann's cap\n")
    assert re.findall(r'(\d)\. Is this "(\w+)"\? photos.\d.png at 8,8,28,40', printed.stdout) == [
        *[("1", "mug"), ("2", "cap"), ("1", "mug"), ("1", "mug"), ("2", "cap")]
    ]
    assert "Answer y(es)" in printed.stderr
    assert "Kept 2 answers" in printed.stderr
    assert printed.stdout.splitlines()[-3:] == [
        "mug: now found in 3 pictures, was 0",
        "cap: still found in 0 pictures",
        "Ann's cap: now found in 1 picture, was 0",
    ]
    assert (roles(memory, "mug"), roles(memory, "cap")) == (["is"], ["is not"])
    assert "Nothing is in doubt in 4 pictures" in run().stderr


def test_quitting_saves_nothing_and_erases_the_picture(run, memory):
    [picture] = re.findall("See (.+)", run(typed="q\n").stdout)
    assert not Path(picture).parent.exists()
    assert roles(memory, "mug") == []


def test_sheet_is_answered_by_numbers_and_the_unlisted_are_skipped(run, memory):
    printed = run("--sheet", typed="9\n1, 3\n1\n4\n")
    assert re.findall(r'(\d)\. "(\w+)"', printed.stdout) == [
        *[("1", "mug"), ("2", "mug"), ("3", "mug"), ("4", "cap")]
    ]
    assert "Choose from 1, 2, 3, 4," in printed.stderr
    assert "Choose from 2, 4," in printed.stderr
    assert (roles(memory, "mug"), roles(memory, "cap")) == (["is", "is"], ["is not"])


def test_lesson_that_answers_contradict_is_named_once_with_the_way_to_forget_it(
    run, memory, monkeypatch
):
    tell_likeness(monkeypatch)
    printed = run("--sheet", "--only", "mug", typed="\nrest\n").stdout
    assert printed.count('But lesson 1 taught this very thing as "mug"') == 1
    assert "showtell forget mug --lesson 1 --memory" in printed
    last = json.loads(run("--json", typed="n\n").stdout.splitlines()[-1])
    assert last["contradicts"] == [{"name": "cap", "lesson": 2, "view": None, "is_all": True}]


def test_json_takes_answers_on_stdin_and_prints_nothing_else(run, memory):
    Path("photos/bad.jpg").write_text("no picture")
    typed = '{"answer": 7}\n{"answer": true}\nfalse\n'
    lines = list(map(json.loads, run("--json", typed=typed, status=1).stdout.splitlines()))
    unread, first, refusal, again, second, *changes = lines
    assert unread["source"].endswith("bad.jpg")
    assert first == again
    assert first.keys() == {
        "question",
        "name",
        "score",
        "box",
        "source",
        "frame",
        "time",
        "picture",
    }
    assert (first["question"], first["name"], first["box"]) == (1, "mug", [8, 8, 28, 40])
    assert list(refusal) == ["error"]
    assert (second["question"], second["name"]) == (2, "cap")
    assert changes[0] == {"name": "mug", "before": 0, "after": 3, "pictures": 4}


def test_json_that_is_nested_deeply_or_no_name_gets_an_error_and_the_question_again(run):
    typed = "[" * 100_000 + "\n" + '{"answer": ' * 100_000 + '\n{"is": "\\ud800"}\nq\n'
    lines = list(map(json.loads, run("--json", typed=typed).stdout.splitlines()))
    assert [line.get("question", "error") for line in lines] == [1, "error"] * 3 + [1]


def test_json_with_no_answers_lists_the_questions_and_saves_nothing(run, memory):
    lines = run("--json", "--limit", "2", "--only", "mug").stdout.splitlines()
    assert [json.loads(line)["name"] for line in lines] == ["mug", "mug"]
    assert roles(memory, "mug") == []


@pytest.mark.slow
def test_ctrl_c_keeps_the_answers_of_a_program_that_converses(taught, shelf):
    for number, channels in enumerate([(2, 1, 0), (1, 0, 2), (0, 2, 1), (1, 2, 0), (2, 0, 1)]):
        Image.fromarray(shelf.pixels[..., channels]).save(taught.folder / f"{number}.png")
    before = taught.views()
    with taught.start("review", ".", "--json", stdin=subprocess.PIPE) as process:
        first = json.loads(process.stdout.readline())
        print("yes", file=process.stdin, flush=True)
        second = json.loads(process.stdout.readline())
        assert Image.open(second["picture"]).width > 1000
        process.send_signal(signal.SIGINT)
        assert process.wait() == 130
        assert "Kept 1 answer." in process.stderr.read()
    assert taught.views() == before | {first["name"]: before[first["name"]] + 1}
    assert not Path(second["picture"]).exists()
