import json

from showtell import Box, Detection, Result
from showtell.cli import terminal
from showtell.cli.narration import JsonNarrator, PictureNarrator, VideoNarrator
from showtell.cli.terminal import ProgressBar

MUG = Detection("mug", 0.93, Box(10.2, 19.7, 110, 140))


def narrate(frames, capsys):
    narrator = VideoNarrator()
    for index, detections in enumerate(frames):
        narrator.tell(Result("a.mp4", index, index / 30, detections))
    narrator.finish()
    return capsys.readouterr().out.splitlines()


def test_video_is_told_as_changes_and_totals(capsys):
    assert narrate([[]] * 60 + [[MUG]] * 3000 + [[MUG, MUG]] * 60, capsys) == [
        "a.mp4",
        "  00:00.0  nothing",
        "  00:02.0  mug",
        "  01:42.0  mug x2",
        '  Found "mug" in 3,060 of 3,120 frames.',
    ]


def test_flickering_detection_does_not_flood_the_terminal(capsys):
    assert len(narrate([[], [MUG]] * 150, capsys)) <= 12


def test_json_line_is_as_documented(capsys):
    JsonNarrator().tell(Result("a.mp4", 12, 0.4, [MUG]))
    assert json.loads(capsys.readouterr().out) == {
        "source": "a.mp4",
        "frame": 12,
        "time": 0.4,
        "detections": [{"name": "mug", "score": 0.93, "box": [10, 20, 110, 140]}],
    }


def test_weak_guess_says_why_it_fell_short(capsys):
    found = [MUG, Detection("cap", 0.3, Box(1, 2, 3, 4), shortfall="other colours")]
    assert narrate([found], capsys)[1] == "  00:00.0  cap (other colours), mug"
    PictureNarrator().tell(Result("a.jpg", 0, 0, found))
    _, mug, cap = capsys.readouterr().out.splitlines()
    assert mug.endswith("140") and cap.endswith("  (other colours)")
    JsonNarrator().tell(Result("a.jpg", 0, 0, found))
    mug, cap = json.loads(capsys.readouterr().out)["detections"]
    assert "shortfall" not in mug and cap["shortfall"] == "other colours"


def test_columns_line_up_with_wide_characters(capsys):
    terminal.say_table([("Name", "Views"), ("茶碗です", 7), ("mug", 120)])
    assert capsys.readouterr().out == "Name      Views\n茶碗です      7\nmug         120\n"


def test_countdown_is_printed_even_without_a_terminal(capsys):
    with ProgressBar() as bar:
        for second in range(3):
            bar("Get ready", second, 3)
        for second in 0, 0, 1, 2:
            bar("Recording", second, 2)
    out, err = capsys.readouterr()
    *countdown, recording = err.splitlines()
    assert (out, [line[-1] for line in countdown]) == ("", ["3", "2", "1"])
    assert recording.startswith("Recording")
