import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corpora.cleaning.repeats import SeenKeys, beyond_one_copy


@given(st.lists(st.lists(st.integers(0, 60), max_size=20), max_size=30))
def test_seen_keys_behave_as_a_set(batches):
    keys, seen = SeenKeys(), set()
    for batch in batches:
        expected = [key in seen or bool(seen.add(key)) for key in batch]
        assert keys.repeats(np.array(batch, np.uint64)).tolist() == expected


def test_a_text_in_three_shuffled_copies_is_brought_back_to_one():
    once = np.array([*range(10, 40), 1, 1, 1, 1, 2], np.uint64)
    hashes = np.random.default_rng(0).permutation(np.tile(once, 3))
    kept = hashes[~beyond_one_copy(hashes, np.where(hashes < 10, 1, 9))]
    assert sorted(kept) == sorted(once)
    assert not beyond_one_copy(once, np.where(once < 10, 1, 9)).any()
