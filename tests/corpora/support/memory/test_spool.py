import pickle

import pytest

from corpora.support.memory import spool
from corpora.support.memory.spool import Spool


@pytest.mark.parametrize("length", [0, 1, 3000])
def test_a_spool_reads_as_the_list_that_it_was_made_of(length, monkeypatch):
    monkeypatch.setattr(spool, "_BATCH_BYTES", 500)
    items = ["x" * (number % 7 * (number % 90)) for number in range(length)]
    spooled = Spool(map(str.encode, items), bytes.decode)
    assert list(spooled) == pickle.loads(pickle.dumps(spooled)) == items
    for part in (slice(5, 90), slice(None, None, -400), slice(2990, 4000), slice(9, 2)):
        assert spooled[part] == items[part]
    assert [spooled[place] for place in range(-length, 0, 50)] == items[::50]
    with pytest.raises(IndexError):
        spooled[length]
