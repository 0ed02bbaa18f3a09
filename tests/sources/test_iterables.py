"""An iterable that can be read only once gives what a list of the same items gives."""

import pytest

import showtell
from testbed.clips import card, frames_of, noise, write_photo


class WithLength:
    """As tqdm wraps a generator."""

    def __init__(self, items):
        self._items, self._length = iter(items), len(items)

    def __iter__(self):
        yield from self._items

    def __len__(self):
        return self._length

    def __contains__(self, item):
        return item in self._items


@pytest.fixture(params=[iter, WithLength])
def once(request):
    return request.param


@pytest.fixture
def photos(tmp_path):
    pictures = card(), card()[::-1], card()[:, ::-1]
    return [write_photo(tmp_path / f"{5 * n}.png", one) for n, one in enumerate(pictures)]


def test_every_picture_is_read(once, photos):
    assert [frame.source for frame in frames_of(once(photos))] == list(map(str, photos))
    assert len(frames_of(once(noise(4)))) == 4


def test_discover_takes_the_paths_as_a_folder(memory, once, photos):
    results = []
    found = memory.discover(once(photos[::-1]), on_result=results.append)
    assert [result.source for result in results] == list(map(str, photos))
    assert found.frames == 3


def test_watch_label_and_the_saver_take_every_photo(memory, once, photos, tmp_path):
    memory.teach("red", once(photos[:1]), box=(0, 0, 48, 32))
    assert len(list(memory.watch(once(photos), only=once(["red"])))) == 3
    labelled = memory.label(once(photos), folder=tmp_path / "set", only=once(["red"]))
    assert [frame.result.source for frame in labelled.frames] == list(map(str, photos))
    with showtell.DrawingSaver(tmp_path / "drawn", once(photos)) as saver:
        for photo in photos:
            saver.begin(photo)
            saver.add(next(memory.watch(photo)))
    assert len(saver.written) == 3
