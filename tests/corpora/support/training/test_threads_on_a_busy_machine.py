import os
import subprocess
import sys
import time
from pathlib import Path
from types import SimpleNamespace

import pytest

from corpora.support.training import gathering

pytestmark = pytest.mark.skipif(
    sys.platform != "linux" or len(os.sched_getaffinity(0)) < 2, reason="needs two cores of Linux"
)


@pytest.mark.hardware
@pytest.mark.parametrize(("setting", "team"), [({}, 3), ({"OMP_WAIT_POLICY": "PASSIVE"}, 0)])
def test_a_sleeping_team_joins_while_the_cores_are_contested(setting, team):
    environment = {key: value for key, value in os.environ.items() if "OMP_" not in key}
    done = subprocess.run(
        [sys.executable, __file__],
        env=environment | {"LM_BUILDER_THREADS": "2"} | setting,
        capture_output=True,
        text=True,
    )
    assert done.stdout.split() == [str(team), "0", "True"], done.stderr


@pytest.mark.hardware
def test_threads_gather_on_one_core_only_while_that_is_faster(monkeypatch):
    clock = SimpleNamespace(wall=0, cpu=0)
    fake = SimpleNamespace(perf_counter=lambda: clock.wall, process_time=lambda: clock.cpu)
    monkeypatch.setattr(gathering, "time", fake)
    usual, choice = os.sched_getaffinity(0), gathering.Gathering(True)

    def share_gathered(apart, together, cpu_apart=1):
        gathered = []
        for _ in range(320):
            with choice.update():
                gathered.append(len(os.sched_getaffinity(0)) == 1)
                clock.wall += together if gathered[-1] else apart
                clock.cpu += 1 if gathered[-1] else cpu_apart
            assert os.sched_getaffinity(0) == usual
        return sum(gathered) / len(gathered)

    assert share_gathered(apart=0.5, together=1) == 0
    assert share_gathered(apart=10, together=2) > 0.9
    assert share_gathered(apart=3, together=5) < 0.2
    assert share_gathered(apart=3.6, together=2, cpu_apart=2.2) > 0.9


def thread_count():
    return len(list(Path("/proc/self/task").iterdir()))


def crowd_one_core():
    """Prints the threads that are added in a crowd and left after it, and whether sums agree."""
    cores = sorted(os.sched_getaffinity(0))[:2]
    os.sched_setaffinity(0, cores)
    import torch  # First, as in a user's program.

    from corpora.support.training import spinning
    from corpora.support.training.devices import choose_device

    spinning._QUIET_SECONDS, contested = 1, spinning._cores_are_contested
    spinning._cores_are_contested = lambda: time.sleep(0.1)
    choose_device("cpu")
    numbers = torch.rand(1_000_000)
    total, before = numbers.sum(), thread_count()
    spinning._cores_are_contested = contested
    for thread in Path("/proc/self/task").iterdir():
        os.sched_setaffinity(int(thread.name), cores[:1])
    deadline = time.monotonic() + (1 if "OMP_WAIT_POLICY" in os.environ else 30)
    while (added := thread_count() - before) < 3 and time.monotonic() < deadline:
        numbers.sum()
    agrees = bool(numbers.sum() == total)
    spinning._cores_are_contested = lambda: time.sleep(0.1)
    while thread_count() > before and time.monotonic() < deadline:
        time.sleep(0.05)
    print(added, thread_count() - before, agrees)


if __name__ == "__main__":
    crowd_one_core()
