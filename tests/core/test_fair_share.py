import mmap
import platform
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest

from showtell.core import fair_share
from showtell.core.fair_share import Share
from showtell.core.threads import has_one_core


@pytest.fixture
def shares(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "1")
    monkeypatch.setattr(fair_share, "_rotas", {})  # An earlier test may have left a share open.
    earlier = set(threading.enumerate())
    with ExitStack() as stack:
        yield [stack.enter_context(Share()) for _ in range(4)]
    assert not [
        one for one in set(threading.enumerate()) - earlier if "showtell engine" in one.name
    ]


def test_quiet_camera_goes_before_a_busy_one_and_both_before_a_sweep(shares, monkeypatch):
    holder, sweeper, busy, quiet = shares
    spent = []
    monkeypatch.setattr(fair_share, "monotonic", lambda: sum(spent))
    busy.submit(lambda: spent.append(0.2)).result()
    holding, gate, order = threading.Event(), threading.Event(), []
    holder.submit(lambda: holding.set() or gate.wait())
    holding.wait()
    done = [
        sweeper.submit(lambda: order.append("sweep"), can_wait=True),
        busy.submit(lambda: order.append("busy")),
        quiet.submit(lambda: order.append("quiet")),
    ]
    gate.set()
    [one.result() for one in done]
    assert order == ["quiet", "busy", "sweep"]


def test_lone_search_gets_every_core_and_a_sweep_leaves_the_others_free(shares):
    assert not shares[0].submit(has_one_core).result()
    assert shares[0].submit(has_one_core, can_wait=True).result()


def test_one_cameras_failure_or_closing_harms_no_other(shares):
    with pytest.raises(ZeroDivisionError):
        shares[0].submit(lambda: 1 / 0).result()
    gate = threading.Event()
    held, dropped = shares[1].submit(gate.wait), shares[0].submit(pytest.fail, can_wait=True)
    shares[0].close()
    gate.set()
    assert (held.result(), dropped.cancelled(), shares[2].submit(int).result()) == (True, True, 0)


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc keeps what is freed")
def test_memory_freed_between_blocks_in_use_is_returned_in_time(shares, monkeypatch):
    share, clock, kept = shares[0], [0], []
    monkeypatch.setattr(fair_share, "monotonic", lambda: clock[0])

    def resident():
        return int(Path("/proc/self/statm").read_text().split()[1]) * mmap.PAGESIZE

    share.submit(lambda: kept.extend([b"x" * 50_000 + bytes(n) for n in range(2000)][::50]))
    before = share.submit(resident).result()
    clock[0] = 60
    share.submit(bool)
    assert share.submit(resident).result() < before - 50e6
