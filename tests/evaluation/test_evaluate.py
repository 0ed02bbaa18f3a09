"""Evaluating through the library and the command, with an engine that knows things by colour."""

import json
import os
from html.parser import HTMLParser

import pytest
from typer.testing import CliRunner

from showtell import CancelledError, Counts, InputError, Memory, UnknownObjectError
from showtell.cli.app import app
from showtell.evaluation.report.illustrations import KEPT_PER_CAUSE
from testbed.colours import BLUE, GREEN, LEFT, RED, RIGHT, picture, write_coco
from testbed.memories import save, shot

DULL_RED = (170, 60, 60)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.attributes, self.texts = [], [], []
        self.feed(path.read_text(encoding="utf-8"))

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.attributes += attributes

    def handle_data(self, text):
        self.texts.append(text)


@pytest.fixture
def memory(memory, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    save(memory.path, [shot("mug", RED), shot("café", BLUE, seed=1)])
    return memory


@pytest.fixture
def truth(tmp_path):
    """Two hits, a low score, a wrong name, and a false find in a picture that has no boxes."""
    mug, cafe = ("mug", LEFT, False), ("cafe\u0301", RIGHT, False)
    pictures = [
        (picture(RED, BLUE), [mug, cafe]),
        (picture(DULL_RED), [mug]),
        (picture(BLUE), [mug]),
        (picture(RED), []),
    ]
    return write_coco(tmp_path / "test", pictures)


@pytest.fixture
def command(memory):
    def run(*words, status=0):
        outcome = CliRunner().invoke(
            app, ["evaluate", *map(str, words), "--memory", str(memory.path)]
        )
        assert outcome.exit_code == status, outcome.output
        return outcome

    return run


def test_pictures_without_boxes_count_and_accents_match_however_written(memory, truth):
    evaluation = memory.evaluate(truth)
    assert evaluation.objects == {"café": Counts(1, 1, 0), "mug": Counts(1, 1, 2)}
    assert (evaluation.pictures, evaluation.false_per_picture) == (4, 0.5)
    assert evaluation.accuracy is None


def test_coco_average_precision_ranks_every_guess_and_grades_loose_boxes(memory, tmp_path, command):
    loose = LEFT._replace(y1=LEFT.y0 + 0.72 * LEFT.height)  # Right at five IoUs of ten.
    crowd = ("mug", LEFT, True)
    pictures = [
        (picture(RED, BLUE), [("mug", LEFT, False), ("café", RIGHT, False)]),
        (picture(RED), [crowd]),
        (picture((200, 40, 40)), []),
        (picture(DULL_RED), [("mug", loose, False)]),
    ]
    truth = write_coco(tmp_path / "graded", pictures)
    # The mug's finds are a hit, a false one, and a weak one. COCO samples recall at 101 points.
    both, one = (51 + 50 * 2 / 3) / 101, 51 / 101
    evaluation = memory.evaluate(truth, threshold=0.9)
    assert evaluation.ap50 == pytest.approx((both + 1) / 2)
    assert evaluation.ap == pytest.approx(((both + one) / 2 + 1) / 2)
    record = json.loads(command(truth, "--json", "--no-report").stdout)
    assert (record["ap"], record["ap50"]) == (evaluation.ap, evaluation.ap50)
    assert "0.835, AP50 0.917" in command(truth, "--no-report").stdout
    assert memory.evaluate(truth, given_boxes=True).ap is None
    assert memory.evaluate(write_coco(tmp_path / "bare", [(picture(RED), [])])).ap50 is None


def test_given_boxes_take_the_best_name_unless_a_threshold_is_asked_for(memory, truth):
    evaluation = memory.evaluate(truth, given_boxes=True)
    assert evaluation.accuracy == 3 / 4
    assert evaluation.confusion == {("mug", "mug"): 2, ("café", "café"): 1, ("mug", "café"): 1}
    assert memory.evaluate(truth, given_boxes=True, threshold=0.5).accuracy == 2 / 4


def test_a_set_with_nothing_to_find_gives_only_false_finds(memory, tmp_path):
    truth = write_coco(tmp_path / "empty", [(picture(RED), []), (picture(), [])])
    evaluation = memory.evaluate(truth, report="empty.html")
    assert (evaluation.false_per_picture, evaluation.total.f1) == (0.5, None)
    with pytest.raises(InputError, match="no boxes to name"):
        memory.evaluate(truth, given_boxes=True)


def test_a_name_never_taught_is_missed_with_a_warning(memory, tmp_path, caplog):
    truth = write_coco(tmp_path / "new", [(picture(GREEN), [("pear", LEFT, False)])])
    evaluation = memory.evaluate(truth, report="report.html")
    assert evaluation.objects == {"pear": Counts(0, 0, 1)}
    assert {cause: n for cause, n in evaluation.causes.items() if n} == {"never taught": 1}
    assert '"pear"' in caplog.text
    assert "The memory has no object of this name" in "".join(Page(tmp_path / "report.html").texts)


def test_an_empty_memory_is_refused(memory, truth):
    with pytest.raises(UnknownObjectError, match="Teach one first"):
        Memory("new.db").evaluate(truth)


def test_cancelling_leaves_no_report(memory, truth, tmp_path):
    stages = []
    with pytest.raises(CancelledError):
        memory.evaluate(
            truth,
            report="report.html",
            progress=lambda stage, *_: stages.append(stage),
            cancel=lambda: stages.count("Evaluating") == 2,
        )
    assert not (tmp_path / "report.html").exists()


def test_report_needs_nothing_else_and_keeps_names_as_text(memory, tmp_path):
    name = '</title></svg><script src="x">&amp;'
    truth = write_coco(tmp_path / "odd", [(picture(RED), [(name + "\u202e", LEFT, False)])])
    memory.evaluate(truth, report="report.html")
    page = Page(tmp_path / "report.html")
    assert name + r"\u202e" in page.texts
    assert not {"script", "link"} & set(page.tags)
    addresses = [value[:16] for key, value in page.attributes if key in ("href", "src")]
    assert addresses == ["data:image/jpeg;"]


def test_report_shows_only_the_worst_mistakes(memory, tmp_path):
    fading = [(picture((200 + step, 30, 30)), []) for step in range(KEPT_PER_CAUSE + 3)]
    memory.evaluate(write_coco(tmp_path / "many", fading), report="report.html")
    shown = [text for text in Page(tmp_path / "report.html").texts if text.endswith(".png")]
    assert shown == [f"{number}.png" for number in range(KEPT_PER_CAUSE + 2, 2, -1)]


@pytest.mark.skipif(os.name != "posix", reason="needs POSIX permissions")
def test_report_is_for_its_owner_alone_even_in_place_of_a_public_file(memory, truth, tmp_path):
    report = tmp_path / "report.html"
    memory.evaluate(truth, report=report)
    report.chmod(0o644)
    memory.evaluate(truth, report=report)
    assert report.stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize("name", ["test/labels.json", "test/3.png", "memory.db"])
def test_report_never_replaces_an_input(memory, truth, tmp_path, name):
    os.link(name, "same.html")
    for report in (name, "same.html"):
        with pytest.raises(InputError, match="would write over the input"):
            memory.evaluate(truth, report=report)


def test_report_does_not_replace_a_page_of_the_users(memory, truth, tmp_path):
    (page := tmp_path / "index.html").write_text("<title>My thesis</title>")
    with pytest.raises(InputError, match="another file"):
        memory.evaluate(truth, report=page)
    assert "thesis" in page.read_text()


@pytest.mark.parametrize("report", ["notes.txt", "memory.db/report.html", "."])
def test_a_bad_place_for_the_report_is_refused_before_the_work(memory, truth, report):
    with pytest.raises(InputError, match="Cannot save"):
        memory.evaluate(truth, report=report, cancel=lambda: True)


def test_command_prints_a_table_and_keeps_earlier_reports(command, truth, tmp_path):
    lines = command(truth).stdout.splitlines()
    assert lines[2:6] == [
        "Object  True  Hits  False  Precision  Recall    F1",
        "café       1     1      1       0.50    1.00  0.67",
        "mug        3     1      1       0.50    0.33  0.40",
        "All        4     2      2       0.50    0.50  0.50",
    ]
    assert "0.75 (3 of 4)" in command(truth, "--given-boxes").stdout
    assert (
        json.loads(command(truth, "--json", "--threshold", 0.1, "--no-report").stdout)["hits"] == 3
    )
    reports = {path.name for path in tmp_path.glob("*.html")}
    assert reports == {"showtell-report.html", "showtell-report-2.html"}


def test_unreadable_pictures_are_reported_and_the_rest_are_done(command, truth, tmp_path):
    (truth.parent / "1.png").unlink()
    (truth.parent / "2.png").write_text("not a picture")
    (truth.parent / "3.png").write_bytes((truth.parent / "0.png").read_bytes()[:200])
    *errors, figures = map(json.loads, command(truth, "--json", status=1).stdout.splitlines())
    assert [line["source"][-5:] for line in errors] == ["1.png", "2.png", "3.png"]
    assert (figures["pictures"], figures["unreadable"], figures["f1"]) == (1, 3, 1)
    assert {line["error"] for line in errors} <= set(Page(tmp_path / figures["report"]).texts)

    (truth.parent / "0.png").unlink()
    assert "0 pictures (4 more not read)" in command(truth, status=1).stdout
