"""Rejoining is exact and every word can be spelled, for every segmenter and marking."""

from pathlib import Path

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.reading.lines import TextBlock
from lm_builder import load_segmenter, train_segmenter
from segmentation.registry import SEGMENTERS
from segmentation.units.marking import STYLES, Marking
from segmentation.units.tokenizer import Tokenizer

TEXT = """\
a házakban és a kertekben asszonyok ülnek
c++ +36 100% #1 <w> <eps> a▁b m² %2B <unk>
ಮನೆಯಲ್ಲಿ ಸಾಫ್ಟ್\u200cವೇರ್ ಹುಡುಗನಿಗೆ
házban kertben házak kertek ház kert
"""
GOLD = "házban\tház @@ban\nkertben\tkert @@ben\nházak\tház @@ak\nkertek\tkert @@ek\nház\tház\n"
QUICK = {"epochs": 1}
METHODS = {
    "word": {},
    "char": {},
    "sentencepiece": {"vocab_size": 70},
    "sentencepiece bpe": {"model": "bpe", "vocab_size": 80},
    "morfessor": {},
    "morfessor categories": {"categories": True},
    "fitted": {"vocab_size": 70},
    "crf": {"annotations": GOLD},
    "crf bounded": {"annotations": GOLD, "vocab_size": 60},
    "bilstm-crf": {"annotations": GOLD, **QUICK},
    "seq2seq": {"annotations": GOLD, **QUICK},
    "entropy": QUICK,
    "hybrid": {"grammar": "kannada", "fallback": "guesser", "normalize": {"lowercase": False}},
}
SEEN = sorted(set(TEXT) - {"\n"})
lines = st.lists(st.sampled_from([*SEEN, *TEXT.split(), " ", "Q", "漢", "<s>"]), max_size=12).map(
    "".join
)


@pytest.fixture(scope="module", params=METHODS)
def trained(request, tmp_path_factory):
    """A segmenter as it was trained, and as it comes back from its folder."""
    folder = tmp_path_factory.mktemp("laws")
    (folder / "text.txt").write_text(TEXT, encoding="utf-8")
    (folder / "gold.tsv").write_text(GOLD, encoding="utf-8")
    options = {
        key: folder / "gold.tsv" if value is GOLD else value
        for key, value in METHODS[request.param].items()
    }
    segmenter = train_segmenter(
        request.param.split()[0],
        folder / "text.txt",
        "hu",
        **{"normalize": {"drop_punctuation": False}, **options},
    )
    segmenter.save(folder / "saved")
    (folder / "gold.tsv").unlink()
    return segmenter, load_segmenter(folder / "saved").segmenter


def test_every_segmenter_is_covered():
    assert {name.split()[0] for name in METHODS} == set(SEGMENTERS.classes)


@settings(max_examples=15)
@given(batch=st.lists(lines, min_size=4, max_size=8))
def test_both_laws_hold(trained, batch):
    segmenter = trained[1]
    block = TextBlock("".join(f"{line}\n" for line in batch), Path("text"), 1)
    seen = set(segmenter.normalizer.normalize(TEXT).replace("<unk>", ""))
    for style in STYLES:
        tokenizer = Tokenizer(segmenter, Marking(style))
        (segmented,) = map(bytes.decode, tokenizer.segment_blocks([block]))
        rejoined = [tokenizer.marking.rejoin(line) for line in segmented.split("\n")[:-1]]
        assert rejoined == [" ".join(segmenter.normalizer.words(line)) for line in batch]
        if not segmenter.keeps_words_whole:
            for unit in set(segmented.split()) - set(tokenizer.units):
                text = tokenizer.marking.parse(unit).text
                assert len(text) == 1 and text not in seen


def test_a_saved_segmenter_cuts_alike_in_streams_and_line_by_line(trained):
    text = TEXT + "\nkertházakban, xylofonban\n"
    blocks = [TextBlock(line + "\n", Path("text"), 1) for line in text.splitlines()]
    by_line = "".join(
        Tokenizer(trained[0], Marking("tag")).segment(line) + "\n" for line in text.splitlines()
    )
    assert (
        b"".join(Tokenizer(trained[1], Marking("tag")).segment_blocks(blocks)).decode() == by_line
    )
    tokenizer = Tokenizer(trained[1], Marking("tag"))
    assert list(tokenizer.segment_lines(text.splitlines())) == by_line.splitlines()


def test_no_method_but_sentencepiece_cuts_a_grapheme(trained):
    segmenter = trained[1]
    words = segmenter.normalizer.words(TEXT + " szász kertszéle")
    inside = [
        word
        for word, cuts in zip(words, segmenter.cuts(words), strict=True)
        if not set(cuts) <= set(segmenter.graphemes.boundaries(word))
    ]
    assert not inside or segmenter.settings.type == "sentencepiece"


def test_a_word_never_to_split_is_a_unit_even_if_unseen(hungarian):
    segmenter = train_segmenter("morfessor", hungarian / "dev.txt", never_split=["Kiskunhalas"])
    tokenizer = Tokenizer(segmenter)
    assert tokenizer.segment("Kiskunhalas") == "kiskunhalas"
    assert "kiskunhalas" in tokenizer.units
