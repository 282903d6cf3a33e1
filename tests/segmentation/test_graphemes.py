import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segmentation.graphemes import Graphemes

# Letters, accents, Kannada, Devanagari, Hangul, emoji, flags, joiners, a prepended mark, controls.
AWKWARD = (
    "csSzdyglnſa-\u0301ಕ\u0ccd\u0cbf\u0cca\u0cc2\u0c82क\u094d\u093fเ\u0e33\u1100\u1161\u11a8가"
)
AWKWARD += "👩\U0001f3fd\ufe0f🇭🇺\u200c\u200d\u0600\r\n\0"


@pytest.mark.parametrize(
    ("language", "word", "expected"),
    [
        ("hu", "asszony", "a s sz o ny"),
        ("hu", "Dzsungel", "Dzs u n g e l"),
        ("hu", "kulcszörgés", "k u l cs z ö r g é s"),
        ("fi", "asszony", "a s s z o n y"),
        ("ess", "nanghwak", "n a ng h w a k"),
        ("", "e\u0301t", "e\u0301 t"),
        ("", "👩\u200d👩🇭🇺", "👩\u200d👩 🇭🇺"),
        ("kn", "ಮನೆಗೆ", "ಮ ನ ೆ ಗ ೆ"),
    ],
)
def test_graphemes_of_a_word(language, word, expected):
    assert Graphemes(language).split(word) == expected.split()


def test_users_can_add_letters():
    assert Graphemes("hu", ["tsh"]).boundaries("tshasz") == (3, 4)


@pytest.mark.parametrize(
    "graphemes",
    [Graphemes(), Graphemes("hu"), Graphemes("ess", ["Sz", "a-", "^]", "\u0301a", "เa"])],
)
@settings(max_examples=100)
@given(
    words=st.lists(st.text(AWKWARD, max_size=8) | st.text("cszdgyhn\u0301", max_size=8) | st.text())
)
def test_a_batch_has_the_boundaries_of_its_words(graphemes, words):
    expected, offset = [], 0
    for word in filter(None, words):
        expected += [offset + cut for cut in (0, *graphemes.boundaries(word))]
        offset += len(word)
    starts = graphemes.starts(words)
    assert len(starts) == offset
    assert np.flatnonzero(starts).tolist() == expected
