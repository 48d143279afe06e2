import itertools
import threading
from contextlib import closing

import cv2
import pytest

from dtgui.parallel import ordered_map, single_threaded_libraries


def test_results_keep_their_order_when_later_ones_finish_first():
    second_done = threading.Event()

    def work(number):
        if number == 0:
            assert second_done.wait(10)
        second_done.set()
        return -number

    assert list(ordered_map(work, range(50), cores=2)) == [-number for number in range(50)]


def test_closing_stops_an_endless_input_and_leaves_nothing_behind():
    threads, opencv_threads = set(threading.enumerate()), cv2.getNumThreads()
    numbers = itertools.count()
    results = ordered_map(lambda _: cv2.getNumThreads(), numbers, cores=2)
    with single_threaded_libraries, closing(results):
        assert next(results) == 1
    assert next(numbers) < 50
    assert set(threading.enumerate()) <= threads
    assert cv2.getNumThreads() == opencv_threads


def test_an_exception_reaches_the_caller():
    with pytest.raises(ZeroDivisionError):
        list(ordered_map(lambda number: 1 / number, [1, 0, 2]))
