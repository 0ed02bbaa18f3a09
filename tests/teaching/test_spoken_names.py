import json

import numpy as np
import pytest
from typer.testing import CliRunner

import showtell
from showtell.cli.app import app
from showtell.demo import scenes
from showtell.demo.things import MUG
from showtell.teaching import spoken_names
from showtell.teaching.spoken_names import name_in
from tests.teaching.voice import RATE, spoken, with_sound, write_wav


@pytest.fixture(scope="module")
def silent_wave(tmp_path_factory):
    return scenes.write_clip(tmp_path_factory.mktemp("speech") / "a.mp4", scenes.wave(MUG, 8))


@pytest.mark.parametrize(
    ("said", "name"),
    [
        ("This is a red ball.", "red ball"),
        ("These are my keys.", "keys"),
        ("Look, it\u2019s my teddy bear!", "teddy bear"),
        ("Is it on? OK. So this is Ann's mug, which I got in Rome.", "Ann's mug"),
        ("This is my dog. He is called Rex.", "Rex"),
        ("This is the salt and pepper", "salt and pepper"),
        ("This is a 2.5 volt battery.", "2.5 volt battery"),
        ("It's working. Here's an apple.", "apple"),
        ("Red Ball.", "red ball"),
        ("USB cable.", "USB cable"),
        ("赤いボール。", "赤いボール"),
        ("", None),
        ("...", None),
        ("you", None),
        ("Thanks for watching!", None),
        ("This is a...", None),
        ("Can you see what this is?", None),
        ("The weather will be fine tomorrow, with some rain later.", None),
    ],
)
def test_name_is_taken_from_the_sentence_and_chatter_gives_none(said, name):
    assert name_in(said) == name


@pytest.mark.torch
def test_teach_takes_the_name_from_the_clips_own_sound(tmp_path, silent_wave):
    clip = with_sound(silent_wave, spoken("This is a blue mug"), tmp_path / "said.mp4")
    words = ["teach", "--listen", str(clip), "--json", "--engine", "cooccurrence"]
    result = CliRunner().invoke(app, words, catch_exceptions=False)
    assert json.loads(result.stdout)["name"] == "blue mug"
    assert [each.name for each in showtell.Memory().objects()] == ["blue mug"]


@pytest.mark.torch
def test_clip_without_speech_teaches_nothing(tmp_path, silent_wave):
    hiss = np.random.default_rng(0).normal(0, 0.05, 2 * RATE)
    for clip in silent_wave, with_sound(silent_wave, hiss, tmp_path / "hiss.mp4"):
        with pytest.raises(showtell.InputError, match=r"no speech.*Nothing was saved"):
            CliRunner().invoke(app, ["teach", str(clip), "--listen"], catch_exceptions=False)
    assert not showtell.Memory().path.exists()


@pytest.mark.parametrize("words", [["mug", "a.mp4"], ["0"], ["a.jpg"]], ids=str)
def test_listen_wants_one_video_and_no_name(words):
    result = CliRunner().invoke(app, ["teach", "--listen", *words])
    assert result.exit_code == 2
    assert "one video file" in result.stderr


@pytest.mark.torch
def test_playlist_is_not_followed_to_other_sound(tmp_path):
    write_wav(tmp_path / "private.wav", np.full(RATE, 0.1))
    (tmp_path / "list.wav").write_text("ffconcat version 1.0\nfile private.wav\n")
    with pytest.raises(showtell.InputError, match="not a video or sound"):
        showtell.listen(tmp_path / "list.wav")


def test_without_the_extra_the_error_says_how_to_get_it(monkeypatch):
    monkeypatch.setattr(spoken_names, "find_spec", lambda name: None)
    with pytest.raises(showtell.ModelError, match=r"\.\[speech\]"):
        showtell.listen("a.mp4")


@pytest.mark.torch
def test_folder_without_whisper_is_refused_by_name(tmp_path, monkeypatch):
    monkeypatch.setenv("SHOWTELL_WHISPER", str(tmp_path))
    with pytest.raises(showtell.ModelError, match=tmp_path.name):
        showtell.listen(write_wav(tmp_path / "a.wav", np.full(RATE, 0.1)))
