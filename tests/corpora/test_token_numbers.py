import random

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from corpora.interning import TokenNumbers
from corpora.joining import Joiner
from corpora.reading.lines import split_tokens


def assert_numbered_like_a_dict(texts):
    numbers, index = TokenNumbers(), {"\n": 0}
    for text in texts:
        known = len(index)
        tokens = [token for line in text.split("\n") for token in (*split_tokens(line), "\n")][:-1]
        expected = [index.setdefault(token, len(index)) for token in tokens]
        ids, new = numbers.number(text)
        assert ids.tolist() == expected
        assert new.split("\n")[:-1] == list(index)[known:]


@given(st.lists(st.text("ab é\t\n\xa0ಕ😀", max_size=40), max_size=4))
def test_ids_follow_first_appearance(texts):
    assert_numbered_like_a_dict(texts)


def test_similar_tokens_stay_apart_while_the_table_grows():
    rng = random.Random(0)
    parts = ["aaaaaaaa", "bbbbbbbb", "aaaaaaab", "a", "b", "ab"]
    words = ["".join(rng.choices(parts, k=rng.randint(1, 8))) for _ in range(60_000)]
    assert_numbered_like_a_dict([" ".join(words[:size]) for size in (10, 1_000, 60_000, 500)])


@given(st.lists(st.text("aő \nಕ", max_size=20), min_size=1), st.data())
def test_joiner_join_as_strings_do(strings, data):
    spellings = Joiner()
    for string in strings:
        spellings.extend([string])
        ids = data.draw(st.lists(st.integers(0, len(spellings) - 1), max_size=5))
        assert spellings.join(np.array(ids, np.int32)).decode() == "".join(strings[i] for i in ids)


def test_joiner_join_long_texts():
    ids = np.tile(np.array([1, 0], np.int32), 100_000)
    assert Joiner(["\n", "ház +akban"]).join(ids).decode() == "ház +akban\n" * 100_000
