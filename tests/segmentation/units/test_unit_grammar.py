from itertools import groupby, product

import pytest

from corpora.reserved import RESERVED
from corpora.tokens import TokenText
from segmentation.units.grammar import END, UnitGrammar
from segmentation.units.marking import STYLES, Marking


def grammar_of(style):
    marking = Marking(style)
    places = list(product((True, False), repeat=2))
    units = [marking.unit(morph, *place) for morph in ("b", "ab", "a") for place in places]
    extra = {"tag": ["<w>"], "sentencepiece": ["▁"]}.get(style, [])
    return UnitGrammar(list(dict.fromkeys([*RESERVED, *units, *extra])), marking)


@pytest.mark.parametrize("style", STYLES)
def test_a_sequence_is_legal_exactly_if_it_spells_its_own_words(style):
    grammar = grammar_of(style)
    every = [units for size in (1, 2, 3) for units in product(grammar.units[3:], repeat=size)]
    legal = grammar.legal_sentences(TokenText.from_sentences(every, grammar.units))
    spellings = dict(zip(grammar.units, grammar.spellings, strict=True))
    for units, is_legal in zip(every, legal, strict=True):
        words = grammar.marking.rejoin_units(units).words
        due = grammar.first_gap + b"".join(word.encode() + grammar.gap for word in words) + END
        spelled = b"".join(spellings[unit] for unit in (*units, "</s>"))
        assert is_legal == (spelled == due and bool(words)), units
    assert legal.any()


@pytest.mark.parametrize("style", STYLES)
def test_units_that_start_alike_stand_together(style):
    grammar = grammar_of(style)
    spellings = UnitGrammar(grammar.in_spelling_order(), grammar.marking).spellings[2:]
    for length in (1, 2, 3):
        runs = [start for start, _ in groupby(s[:length] for s in spellings if len(s) >= length)]
        assert len(runs) == len(set(runs))


def test_a_recognizers_events_stand_alone_and_its_bytes_are_decoded():
    units = ["talo", "<sil>", "+n", "[noise]", "+lle"]
    assert Marking().rejoin_units(units, True).words == ["talo", "<sil>", "n", "[noise]", "lle"]
    pieces = ["▁h", "<0xC5>", "<0x91>", "s"]
    assert Marking("sentencepiece").rejoin_units(pieces, True).words == ["hős"]
    assert Marking().rejoin("[edit] +,") == "[edit],"
