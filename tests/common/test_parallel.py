import threading

import pytest

from qwarden.common.interrupts import interruptibly
from qwarden.common.parallel import in_parallel


def test_an_error_does_not_wait_for_another_task_s_solver():
    begun, release, finished = threading.Event(), threading.Event(), []

    def task(number, tick):
        if number:
            return interruptibly(lambda: begun.set() or finished.append(release.wait(30)))
        begun.wait(30)
        raise ZeroDivisionError

    with pytest.raises(ZeroDivisionError):
        in_parallel(task, [0, 1], 2, lambda done: None)
    assert not finished
    release.set()
