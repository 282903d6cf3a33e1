import random

import numpy as np
import pytest

from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.tokens import TokenText
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.arpa import writer
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.trie import Level
from tests.lm_builder.ngram import plain_ngrams as plain


def test_weights_of_every_size_have_seven_decimals(tmp_path):
    sizes = np.append(10 ** np.linspace(-7, 2.99, 2000), [1, 10, 100, 9.9999999])
    weights = np.append(-sizes, sizes).astype(np.float32)
    units = [*RESERVED, *map(str, range(len(weights)))]
    write_arpa(
        NgramModel(units, [Level(np.arange(len(units)), [], [-1, -1, 0, *weights], [])]),
        tmp_path / "lm.arpa",
    )
    lines = [line for line in (tmp_path / "lm.arpa").read_text().split("\n") if "\t" in line]
    expected = [f"{weight:.7f}\t{unit}" for unit, weight in enumerate(weights.tolist())]
    assert lines == ["-1.0000000\t<unk>", "0\t<s>", "0\t</s>", *expected]


@pytest.mark.parametrize("block_lines", [1, 7, 1000])
def test_long_units_and_childless_contexts_in_blocks_of_any_size(
    tmp_path, monkeypatch, block_lines
):
    chance = random.Random(0)
    sentences = [[u * (1 + 2 * int(u[1:])) for u in s] for s in plain.random_sentences(1, 80)]
    vocabulary = list(dict.fromkeys([*RESERVED, *(unit for s in sentences for unit in s)]))
    entries = {}
    for ngram, weights in plain.kneser_ney(sentences, vocabulary, 5).items():
        if len(ngram) == 1 or (ngram[:-1] in entries and chance.random() < 0.6):
            entries[ngram] = weights
    (tmp_path / "given.arpa").write_text(plain.format_arpa(entries), "utf-8")
    monkeypatch.setattr(writer, "_BLOCK_LINES", block_lines)
    write_arpa(read_arpa(tmp_path / "given.arpa"), tmp_path / "lm.arpa")
    written = plain.parse_arpa((tmp_path / "lm.arpa").read_text("utf-8"))
    assert plain.largest_difference(written, entries) < 1e-6


@pytest.mark.parametrize(
    ("unit", "unknown"),
    [("a b", "<unk>"), ("a\nb", "<unk>"), ("", "<unk>"), ("a", ""), ("a", "\t")],
)
def test_a_unit_that_would_break_a_line_is_refused(tmp_path, unit, unknown):
    with pytest.raises(InputError, match="cannot hold the unit"):
        write_arpa(estimate(TokenText.from_sentences([[unit]]), 2), tmp_path / "lm.arpa", unknown)
