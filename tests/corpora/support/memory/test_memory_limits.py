import threading

import pytest

from corpora.support.cores.parallel import ordered_map
from corpora.support.cores.threads import one_ahead
from corpora.support.errors import InputError
from corpora.support.memory import limit
from corpora.support.memory.limit import RUNTIME_BYTES, check_memory, limited_to, memory_limit


def test_a_limit_holds_within_its_block_and_thread():
    elsewhere = []
    with limited_to("300M"):
        with limited_to(None):
            assert memory_limit() == 300 << 20
        thread = threading.Thread(target=lambda: elsewhere.append(limit.stated_memory()))
        thread.start()
        thread.join()
    assert elsewhere == [None]
    assert limit.stated_memory() is None


def test_the_threads_of_a_piece_of_work_share_its_limit(monkeypatch):
    monkeypatch.setenv("LM_BUILDER_THREADS", "4")
    with limited_to("1G"):
        assert set(ordered_map(lambda _: memory_limit(), range(9))) == {1 << 30}
        assert set(one_ahead(memory_limit() for _ in range(2))) == {1 << 30}


def test_a_refusal_names_a_figure_that_is_enough():
    needed = (1 << 30) - RUNTIME_BYTES + 5
    with limited_to("1G"), pytest.raises(InputError, match=r"^sorting needs 1025M .* is 1024M"):
        check_memory(needed, "sorting")
    with limited_to("1025M"):
        check_memory(needed, "sorting")


@pytest.mark.parametrize(
    ("membership", "files"),
    [
        ("0::/\n", {"memory.max": "400000000"}),
        ("0::/slurm/job\n", {"slurm/job/memory.max": "max", "slurm/memory.max": "400000000\n"}),
        ("4:memory:/job\n0::/\n", {"memory/job/memory.limit_in_bytes": "400000000"}),
    ],
)
def test_without_a_limit_the_cgroup_sets_one(tmp_path, monkeypatch, membership, files):
    for name, content in {**files, "own": membership}.items():
        (tmp_path / name).parent.mkdir(parents=True, exist_ok=True)
        (tmp_path / name).write_text(content)
    monkeypatch.setattr(limit, "_CGROUPS", tmp_path)
    monkeypatch.setattr(limit, "_OWN_CGROUPS", tmp_path / "own")
    assert memory_limit() == 400_000_000
    with pytest.raises(InputError, match="this machine has 381M"):
        check_memory(1 << 30, "sorting")
