from itertools import chain, product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.reading.lines import split_tokens
from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from segmentation.units.marking import STYLES, Marking

TRICKY = ["+", "@@", "@", "%", "%2B", "%25", "▁", "<s>", "</s>", "<unk>", "<UNK>", "<w>", "<eps>",
          "#1", "#", "2B", "ház", "a", "\xa0"]  # fmt: skip
morphs = st.lists(st.sampled_from(TRICKY), min_size=1, max_size=2).map("".join)
sentences = st.lists(st.lists(morphs, min_size=1, max_size=3), max_size=4)


@pytest.mark.parametrize(
    ("marking", "expected"),
    [
        (Marking("left"), "ház +ak +ban is"),
        (Marking("right"), "ház+ ak+ ban is"),
        (Marking("right", "@@"), "ház@@ ak@@ ban is"),
        (Marking("both"), "ház+ +ak+ +ban is"),
        (Marking("tag"), "<w> ház ak ban <w> is <w>"),
        (Marking("sentencepiece"), "▁ház ak ban ▁is"),
    ],
)
def test_each_style_marks_as_documented(marking, expected):
    words = [marking.mark(["ház", "ak", "ban"]), marking.mark(["is"])]
    assert " ".join(marking.sentence(words)) == expected
    assert marking.rejoin(expected) == "házakban is"


@pytest.mark.parametrize("marker", ["+", "@@", "##"])
@pytest.mark.parametrize("style", STYLES)
@given(sentences)
def test_rejoining_is_exact_and_no_morph_spells_a_special_symbol(style, marker, sentence):
    marking = Marking(style, marker)
    words = [marking.mark(word) for word in sentence]
    rejoined = marking.rejoin_units(marking.sentence(words))
    assert rejoined.words == ["".join(word) for word in sentence]
    assert rejoined.faults == 0
    assert not {unit for word in words for unit in word} & {*RESERVED, "<w>", "<eps>", "#1"}


def test_a_literal_marker_differs_from_a_cut():
    marking = Marking()
    assert marking.mark(["c++"]) + marking.mark(["+36"]) == ["c%2B%2B", "%2B36"]
    assert marking.mark(["c++", "36"]) == ["c%2B%2B", "+36"]


def test_only_our_own_codes_are_decoded():
    assert Marking().rejoin("a%20b %2b %41 %2B") == "a%20b %2b %41 +"


@pytest.mark.parametrize(
    ("style", "line", "words", "faults"),
    [
        ("left", "+ak ház", "ak ház", 1),
        ("right", "ház ak+", "ház ak", 1),
        ("both", "ház+ ak", "házak", 1),
        ("left", "<unk> +ak", "<unk> ak", 1),
        ("sentencepiece", "▁a <UNK> ▁ b", "a <UNK> b", 0),
        ("tag", "a b <w> <w> c", "ab c", 0),
    ],
)
def test_stray_markers_are_counted(style, line, words, faults):
    rejoined = Marking(style).rejoin_units(line.split())
    assert (" ".join(rejoined.words), rejoined.faults) == (words, faults)


@pytest.mark.parametrize("marker", ["", "a", "%", "#", "+ ", "<"])
def test_a_marker_that_text_could_hold_unescaped_is_refused(marker):
    with pytest.raises(InputError, match="marker"):
        Marking("left", marker)


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize("marker", ["+", "@@", "^]"])
def test_the_quick_way_to_rejoin_agrees_wherever_it_answers(style, marker):
    marking, answered = Marking(style, marker), 0
    marked = [form.replace("+", marker) for form in ("+b", "c+", "+d+", "+", "++e")]
    units = ["a", *marked, marker[0], "<w>", "▁f", "▁", "<unk>", "[eh]", "!SIL", "%25", "", "\xa0"]
    for line in map(" ".join, chain.from_iterable(product(units, repeat=n) for n in range(4))):
        if (words := marking.rejoin_plain(line)) is not None:
            rejoined = marking.rejoin_units(split_tokens(line), recognized=True)
            assert (words, 0) == (" ".join(rejoined.words), rejoined.faults)
            answered += 1
    assert answered > 1
    line = " ".join(marking.sentence([marking.mark(["ház", "ak", "ban"]), marking.mark(["is"])]))
    assert marking.rejoin_plain(line) == "házakban is"
