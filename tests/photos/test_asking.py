"""An object's photos: which are searched, what is kept, and what answers do."""

import json
from pathlib import Path

import pytest

from showtell import InputError, Memory, UnknownObjectError
from showtell.engines import registry
from showtell.photos import asking, ranking
from showtell.photos.shortlist import shortlist
from testbed.colours import BLUE, DULL_RED, LEFT, RED, RIGHT, picture, write_photos

FAINT_RED = (200, 40, 35)
"""Only just found."""


@pytest.fixture
def album(shelf):
    shelf.put("faint.png", FAINT_RED), shelf.put("sure.png", RED), shelf.put("both.png", RED, BLUE)
    shelf.put("near.png", (190, 50, 45))
    for number in range(60):
        shelf.put(f"others/{number}.png")
    shelf.index(), shelf.teach("red")
    return shelf


HITS = ["both.png", "sure.png", "faint.png"]


@pytest.mark.parametrize("threshold", [0, 0.3, 0.5, 0.9])
def test_photos_are_those_of_find_best_first(album, threshold):
    album.ask("red")
    results = album.memory.watch(album.folder, recursive=True, only="red", threshold=threshold)
    found = {one.source: one.detections for one in results if one.detections}
    listed = list(album.memory.photos("red", threshold=threshold))
    assert {one.source: one.detections for one in listed} == found
    assert [one.score for one in listed[:3]] == sorted((p.score for p in listed), reverse=True)[:3]


def test_few_photos_are_searched_and_none_twice(album, monkeypatch):
    assert album.ask("red") == HITS
    assert len(album.searched) < 40
    album.memory.rename("red", "ball")
    monkeypatch.setitem(registry._LOADERS, "patches", None)  # It must not even be loaded.
    with Memory(album.memory.path) as later:
        assert album.named(later.photos("ball")) == HITS
        assert later.index().read == 0


def searched_by(promises, hits):
    scores = {}
    for picture_id in shortlist(list(enumerate(promises)), scores, 0.5):
        scores[picture_id] = float(picture_id in hits)
    return set(scores)


def test_search_goes_on_while_finds_keep_coming_and_past_any_number_of_look_alikes():
    assert len(searched_by([0.3] * 5000, {0, 1, 2})) < 110
    assert 3000 < len(searched_by([0.3] * 5000, set(range(0, 3000, 50)))) < 4500
    assert 900 in searched_by([0.6] * 1000 + [0.1] * 4000, {900})


def test_first_hit_of_a_large_library_comes_before_the_ranking_has_ended(album, monkeypatch):
    monkeypatch.setattr(ranking, "_CHUNK", 4)
    monkeypatch.setattr(asking, "_LONG_SCAN", 8)
    ranked = []
    next(album.memory.photos("red", progress=lambda stage, done, _: ranked.append(done)))
    assert max(ranked) < 8


def test_lesson_about_another_thing_costs_only_the_verdicts_that_it_could_change(album):
    album.ask("red")
    album.teach("blue")
    assert sorted(album.ask("red")) == sorted(HITS)
    assert album.searched == ["both.png"]


def test_look_alike_takes_its_photos_and_gives_them_back_when_forgotten(album):
    album.ask("red")
    album.memory.teach("twin", picture(FAINT_RED), box=LEFT)
    assert "faint.png" not in album.ask("red")
    album.memory.forget("twin")
    assert "faint.png" in album.ask("red")


def test_after_a_lesson_the_doubtful_are_searched_first_and_then_all_hits(album, monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    album.ask("red")
    album.memory.teach("red", picture(DULL_RED), box=LEFT)
    assert not album.memory.library.is_settled("red")
    assert set(HITS) <= set(album.ask("red"))
    assert album.searched[:4] == ["faint.png", "near.png", "both.png", "sure.png"]
    assert album.memory.library.is_settled("red")


def test_answers_hold_at_once_through_searches_and_moves_until_undone(album):
    library = album.memory.library
    album.ask("red")
    assert album.listed("red", "doubt")[:2] == ["faint.png", "near.png"]
    before = library.revision
    answers = {"sure.png": False, "both.png": "cherry", "near.png": True}
    saved = library.answer("red", {album.id_of(name): answers[name] for name in answers})
    assert library.revision != before
    assert sorted(album.listed("red")) == ["faint.png", "near.png"]
    assert album.listed("cherry") == ["both.png"]
    (album.folder / "sure.png").rename(album.folder / "moved.png")
    album.index()
    assert not {"moved.png", "both.png"} & set(album.ask("red"))  # This engine heeds no noes.
    library.undo([one.lesson for one in saved])
    assert sorted(album.ask("red")) == ["both.png", "faint.png", "moved.png"]


def test_correction_by_a_relative_path_is_about_that_photo_and_region_alone(shelf, monkeypatch):
    shelf.put("2020/1.png", RED), shelf.put("2021/1.png", RED, BLUE), shelf.put("two.png", RED, RED)
    shelf.index(), shelf.teach("red")
    monkeypatch.chdir(shelf.folder / "2020")
    shelf.memory.correct("1.png", is_not="red")
    shelf.memory.correct("../two.png", box=LEFT, is_not="red")
    assert sorted(shelf.ask("red")) == ["2021/1.png", "two.png"]
    photo = shelf.memory.library.photo(shelf.id_of("two.png"), "red")
    assert [one.box for one in photo.detections] == [RIGHT]


def test_denied_photos_are_listed_and_their_noes_taken_back_however_they_were_given(album):
    memory, library = album.memory, album.memory.library

    def denied():
        return {Path(one.source).name: one.denied for one in library.denied("red")}

    album.ask("red")
    library.answer("red", {album.id_of("sure.png"): False, album.id_of("both.png"): "cherry"})
    for remark in "is_not", "is_":  # The yes overrules the no.
        memory.correct(album.folder / "faint.png", box=LEFT, **{remark: "red"})
    memory.correct(album.folder / "sure.png", box=RIGHT, is_not="red")
    assert denied() == {"sure.png": [LEFT, RIGHT], "both.png": [LEFT]}
    with pytest.raises(UnknownObjectError):
        library.take_back("red", [album.id_of("sure.png"), 999])
    assert len(denied()) == 2
    library.take_back("red", [album.id_of(name) for name in ("sure.png", "both.png", "faint.png")])
    assert (denied(), [one.name for one in memory.objects()]) == ({}, ["red"])
    assert {"both.png", "sure.png"} <= set(album.ask("red"))
    assert library.photo(album.id_of("faint.png"), "red").is_confirmed


def test_taking_back_one_photo_s_no_leaves_the_rest_of_its_lesson(shelf, tmp_path):
    shelf.put("one.png", RED, BLUE), shelf.put("two.png", FAINT_RED, (30, 30, 200))
    shelf.index(), shelf.teach("red"), shelf.teach("blue")
    shelf.memory.label(shelf.folder, folder=tmp_path / "labels")
    for file in tmp_path.glob("labels/*/*.json"):
        file.write_text(json.dumps(json.loads(file.read_text()) | {"annotations": []}))
    assert shelf.memory.import_corrections(tmp_path / "labels").deleted == 4
    shelf.memory.library.take_back("red", [shelf.id_of("one.png")])
    assert shelf.ask("red") == ["one.png"]
    assert [len(shelf.memory.library.denied(name)) for name in ("red", "blue")] == [1, 2]


def test_forget_erases_the_finds_for_good_even_while_another_asks(album):
    album.ask("red", threshold=0.4)
    trace = str(album.memory.library.listing("red", "score", 0.4)[-1].score).encode()
    assert trace in album.index_file.read_bytes()
    next(asked := album.memory.photos("red"))
    Memory(album.memory.path).forget("red")
    assert trace not in album.index_file.read_bytes()
    with pytest.raises(UnknownObjectError):
        list(asked)
    assert trace not in album.index_file.read_bytes()


def test_deleting_the_index_loses_no_lesson_and_no_answer(album):
    album.ask("red")
    album.memory.library.answer("red", {album.id_of("sure.png"): False})
    album.index_file.unlink()
    with pytest.raises(InputError, match="No folder is indexed"):
        album.ask("red")
    album.index()
    assert album.ask("red") == ["both.png", "faint.png"]


def test_new_memory_in_the_old_one_s_place_gets_none_of_its_verdicts(album):
    album.ask("red")
    album.memory.path.unlink()
    album.teach("blue")
    assert album.ask("blue") == ["both.png"]


def test_engine_with_no_index_says_so_and_searches_every_photo(memory, tmp_path, caplog):
    memory.index(write_photos(tmp_path / "photos", *[BLUE] * 40, RED))
    assert "has no index" in caplog.text
    memory.teach("red", picture(RED), box=LEFT)
    assert [one.source for one in memory.photos("red")] == [str(tmp_path / "photos/40.png")]


def test_review_from_the_index_searches_only_the_likely_photos(album):
    album.searched.clear()
    with album.memory.questions(indexed=True) as review:
        assert sorted(album.searched) == sorted([*HITS, "near.png"])
        assert review.ask()[0].source.endswith(("faint.png", "near.png"))
    assert album.memory.questions(album.folder / "others", indexed=True).pictures == 0
    with pytest.raises(InputError, match="indexed folders"):
        album.memory.questions(album.folder.parent, indexed=True)
    album.memory.forget("red")
    with pytest.raises(UnknownObjectError, match="Teach one first"):
        album.memory.questions(indexed=True)
