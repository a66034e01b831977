import multiprocessing
import os
import signal
import sys

import pytest

from spacy_neuralcls.parallel import map_forked

pytestmark = pytest.mark.skipif(sys.platform != "linux", reason="only Linux forks")


def test_results_keep_their_order_and_a_nested_map_stays_in_its_process():
    def work(item):
        (inner,) = set(map_forked(lambda _: os.getpid(), range(4), 4))
        assert inner == os.getpid()
        return item * item, inner

    squares, processes = zip(*map_forked(work, range(8), 3), strict=True)
    assert squares == tuple(i * i for i in range(8))
    assert len(set(processes)) == 3


def test_a_workers_error_is_raised_and_no_worker_is_left():
    before = multiprocessing.active_children()
    with pytest.raises(ZeroDivisionError):
        list(map_forked(lambda item: 1 / item, [1, 0, 2, 3], 2))
    assert multiprocessing.active_children() == before


def test_a_killed_worker_is_named():
    parent = os.getpid()

    def work(item):
        if os.getpid() != parent:
            os.kill(os.getpid(), signal.SIGKILL)

    with pytest.raises(OSError, match="killed"):
        list(map_forked(work, range(2), 2))
