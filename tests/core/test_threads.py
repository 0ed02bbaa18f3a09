import itertools
import os
import subprocess
import sys
import threading

import pytest

from showtell.core.threads import overlapped


@pytest.fixture(autouse=True)
def _two_workers(monkeypatch):
    monkeypatch.setenv("OMP_NUM_THREADS", "2")


def test_results_keep_their_order_when_a_later_one_is_done_first():
    second_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(60)
        second_done.set()
        return number * 10

    assert list(overlapped(work, range(5))) == [0, 10, 20, 30, 40]


def test_endless_source_is_read_only_a_little_ahead():
    source = itertools.count()
    assert next(overlapped(str, source)) == "0"
    assert next(source) == 3


def test_error_comes_after_the_results_before_it():
    results = overlapped(lambda number: 1 / number, [1, 0, 2])
    assert next(results) == 1
    with pytest.raises(ZeroDivisionError):
        next(results)


@pytest.mark.skipif(sys.platform != "linux" or os.cpu_count() == 1, reason="needs CPU affinity")
def test_process_that_is_kept_to_one_core_has_no_workers(monkeypatch):
    monkeypatch.delenv("OMP_NUM_THREADS")
    program = """if True:
        import os
        os.sched_setaffinity(0, [min(os.sched_getaffinity(0))])
        from showtell.core.threads import has_one_core, overlapped, thread_limit
        print(thread_limit(), any(overlapped(lambda _: has_one_core(), range(3))))
    """
    assert subprocess.check_output([sys.executable, "-c", program], text=True) == "1 False\n"
