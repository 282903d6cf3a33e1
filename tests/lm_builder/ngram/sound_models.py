"""What must hold for every pruned or mixed model, checked on its ARPA file."""

import pytest
from hypothesis import strategies as st

from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from tests.lm_builder.ngram import plain_ngrams as plain


def corpora_of(*units):
    sentences = st.lists(st.sampled_from(units), min_size=1, max_size=7)
    return st.lists(sentences, min_size=1, max_size=12)


def entries_of(model, folder):
    write_arpa(model, folder / "written.arpa")
    return plain.parse_arpa((folder / "written.arpa").read_text("utf-8"))


def model_from(entries, folder):
    (folder / "given.arpa").write_text(plain.format_arpa(entries), "utf-8")
    return read_arpa(folder / "given.arpa")


def next_units(entries, context):
    units = [ngram[0] for ngram in entries if len(ngram) == 1 and ngram != ("<s>",)]
    return {unit: 10 ** plain.backoff_score(entries, (*context, unit)) for unit in units}


def assert_sound(entries, tolerance=1e-5):
    for ngram in entries:
        if len(ngram) > 1:
            assert ngram[:-1] in entries
            assert ngram[1:] in entries
    for context in [(), *entries]:
        assert sum(next_units(entries, context).values()) == pytest.approx(1, abs=tolerance), (
            context
        )
