"""The commands, on the engine that knows things by their colour."""

import csv
import io
import json

import pytest
from PIL import Image
from typer.testing import CliRunner

from showtell.cli.app import app
from testbed.colours import BLUE, RED, picture
from testbed.memories import save, shot


@pytest.fixture
def run(memory, tmp_path, monkeypatch):
    save(memory.path, [shot("=clé"), shot("ball", BLUE)])
    monkeypatch.chdir(tmp_path)
    (tmp_path / "photos").mkdir()
    for name, pixels in ("a", picture(RED, BLUE)), ("b", picture()):
        Image.fromarray(pixels).save(f"photos/{name}.png")

    def run(command, memory=memory.path):
        words = [*command.split(), "--memory", str(memory)]
        return CliRunner().invoke(app, words, catch_exceptions=False)

    return run


def test_csv_is_one_table_in_utf8_for_all_sources(run):
    printed = run("find photos/a.png photos/b.png gone.png --csv")
    assert printed.exit_code == 1 and printed.stdout_bytes.startswith(b"\xef\xbb\xbfsource,")
    rows = list(csv.DictReader(io.StringIO(printed.stdout_bytes.decode("utf-8-sig"))))
    assert sorted((row["source"], row["name"], row["x0"], bool(row["error"])) for row in rows) == [
        ("gone.png", "", "", True),
        ("photos/a.png", "'=clé", "8", False),
        ("photos/a.png", "ball", "36", False),
        ("photos/b.png", "", "", False),
    ]


def test_find_exports_a_data_set_and_with_json_prints_only_its_labels(run, tmp_path):
    assert "Labelled 2 of 2 frames in set" in run("find photos --export set --format yolo").stdout
    assert len((tmp_path / "set/train/labels/a.txt").read_text().splitlines()) == 2
    printed = run("find photos gone.png --export other --json --only ball")
    lines = [json.loads(line) for line in printed.stdout.splitlines()]
    assert [[one["name"] for one in line["detections"]] for line in lines] == [["ball"], [], []]
    assert printed.exit_code == 1 and "gone.png" in lines[2]["error"]


def test_export_and_import_say_what_they_did(run):
    assert "Exported 2 pictures to views" in run("export views --format yolo").stdout
    assert "2 objects from 2 pictures (lesson 1)" in run("import views", "new.db").stdout
    assert "Nothing is new" in run("import views", "new.db").stdout
