"""The history under a clock that is wrong, and is set right."""

import time
from datetime import UTC, datetime, timedelta

import pytest

from showtell import Memory
from showtell.store.history import writer
from testbed.colours import BLUE
from testbed.memories import log, save, shot, sighting, sql
from testbed.web import until
from tests.store.test_history import count_in_files, kinds, scraps

DAY = 24 * 3600
UNSET = 100 - time.time()
"""The error of a clock that has no battery, just after a boot."""


@pytest.fixture
def memory(memory, monkeypatch):
    monkeypatch.setattr(writer, "PAUSE", 0.01)
    save(memory.path, [shot("mug"), shot("ball", BLUE)])
    return memory


@pytest.fixture
def set_error(monkeypatch):
    true = time.time
    return lambda seconds: monkeypatch.setattr(time, "time", lambda: true() + seconds)


def is_now(date):
    return abs(datetime.now(UTC) - date) < timedelta(minutes=10)


def rooms(memory):
    return [(stay.source, stay.present) for stay in memory.where("mug")]


@pytest.mark.parametrize(
    "error", [-15, -DAY, -400 * DAY, pytest.param(UNSET, id="unset"), DAY, 40 * DAY]
)
def test_clock_that_jumps_under_a_running_logger_drops_and_reorders_nothing(
    memory, set_error, error
):
    with memory.logbook(linger=0) as logbook:
        logbook.add(sighting("mug"))
        until(lambda: memory.where("mug"))
        set_error(error)
        for result in sighting("mug", 1), sighting(None, 2), sighting("mug", 3, source="porch"):
            logbook.add(result)
        until(lambda: rooms(memory)[:1] == [("porch", True)])
        assert memory.where("mug")[0].status == "in view"
        set_error(0)
        logbook.add(sighting(None, 4, source="porch"))
        logbook.add(sighting("mug", 5, source="attic"))
    assert rooms(memory) == [("attic", True), ("porch", False), ("hall", False)]
    assert kinds(memory) == ["appeared", "left"] * 2 + ["appeared"]


@pytest.mark.parametrize(
    "error", [15, DAY, 40 * DAY, 366 * DAY, 30_000 * DAY, -DAY, pytest.param(UNSET, id="unset")]
)
def test_runs_on_a_wrong_clock_erase_nothing_and_keep_their_order(memory, set_error, error):
    log(memory, sighting("mug"), sighting("ball"))
    set_error(error)
    for source in "porch", "porch", "shed":
        log(Memory(memory.path), sighting("mug", source=source))
    memory.rename("ball", "orb")
    set_error(0)
    log(memory, *(sighting(None, time, source="porch") for time in range(5)))
    log(memory, sighting("mug", source="attic"))
    assert rooms(memory) == [("attic", True), ("shed", True), ("porch", False), ("hall", True)]
    assert [event.source for event in memory.history("mug")] == ["hall", "porch", "shed", "attic"]
    assert memory.stay_picture(memory.where("orb")[0].id)
    # Only a clock that was plausibly behind cannot be told from one that was right.
    dates = [date for stay in memory.where("mug") for date in (stay.at, stay.first_at)]
    assert all(map(is_now, dates + [event.at for event in memory.history()])) or error == -DAY


def test_history_begun_before_the_clock_was_set_gets_its_dates_then(memory, set_error):
    set_error(UNSET)
    log(memory, sighting("mug"))
    assert memory.where("mug")
    set_error(0)
    assert is_now(memory.where("mug")[0].at) and is_now(next(memory.history()).at)


def test_since_goes_by_the_dates_that_are_shown(memory, set_error):
    log(memory, sighting("mug"))
    set_error(-DAY)
    log(memory, sighting("mug", source="porch"))
    since = datetime.now(UTC) - timedelta(hours=1)
    assert [event.source for event in memory.history(since=since)] == ["hall"]
    assert [stay.source for stay in memory.stays("mug", since=since)] == ["hall"]


def test_long_pause_is_believed_once_a_day_has_borne_it_out(memory, set_error):
    log(memory, sighting("mug", seed=7))
    pieces = scraps(memory, "mug")
    set_error(40 * DAY)
    assert Memory(memory.path).where("mug") == [] and count_in_files(memory, pieces)
    set_error(41.1 * DAY)
    Memory(memory.path)
    assert count_in_files(memory, pieces) == 0 and sql(memory.path, "SELECT * FROM events") == []


def test_pictures_of_400_days_ago_are_erased_on_opening(memory, set_error):
    set_error(-400 * DAY)
    log(memory, sighting("mug", seed=7))
    pieces = scraps(memory, "mug")
    set_error(0)
    Memory(memory.path)
    assert pieces and count_in_files(memory, pieces) == 0


def test_clearing_holds_when_the_clock_is_set_back_and_logging_goes_on(memory, set_error):
    with memory.logbook(linger=0) as logbook:
        logbook.add(sighting("mug"))
        until(lambda: memory.where("mug"))
        memory.clear_history()
        set_error(-15)
        logbook.add(sighting(None, 1))
        time.sleep(0.05)
        logbook.add(sighting("ball", 2))
    assert [event.name for event in memory.history()] == ["ball"]
