"""The packed file keeps every n-gram, rounds its weights, and survives damage."""

import random
import zlib

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.errors import InputError
from corpora.tokens import TokenText
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.packed_file import PackedModel, pack
from lm_builder.ngram.refit.prune.rounds import prune
from tests.lm_builder.ngram.sound_models import assert_sound, corpora_of, entries_of, next_units


@given(sentences=corpora_of(*"abcd"), order=st.integers(1, 5), spare=st.integers(0, 60))
def test_it_holds_the_same_ngrams_with_nearly_the_same_weights(
    tmp_path_factory, sentences, order, spare
):
    text, folder = TokenText.from_sentences(sentences), tmp_path_factory.getbasetemp()
    model = prune(estimate(text, order), len(text.vocabulary) + spare)
    before, after = (entries_of(one, folder) for one in (model, PackedModel(pack(model))))
    assert after.keys() == before.keys()
    assert_sound(after)
    for ngram in before.keys() - {("<s>",)}:
        old, new = (next_units(entries, ngram[:-1])[ngram[-1]] for entries in (before, after))
        assert abs(np.log(new / old)) <= 0.251


def test_damage_gives_a_message_or_a_model_that_scores(tmp_path):
    chance = random.Random(0)
    text = TokenText.from_sentences([chance.choices("abcdef", k=6) for _ in range(40)])
    signature, _, body = pack(estimate(text, 4)).partition(b"\n")
    plain, path, refused = zlib.decompress(body), tmp_path / "ngrams.packed", 0
    path.write_bytes(signature + b"\n" + body[:-9])
    with pytest.raises(InputError, match="damaged"):
        PackedModel.read(path)
    for _ in range(200):
        damaged = bytearray(plain)
        damaged[chance.randrange(len(plain))] = chance.randrange(256)
        path.write_bytes(signature + b"\n" + zlib.compress(damaged))
        try:
            assert np.isfinite(PackedModel.read(path).log10_probabilities(text)).all()
        except InputError:
            refused += 1
    assert 50 < refused < 200
