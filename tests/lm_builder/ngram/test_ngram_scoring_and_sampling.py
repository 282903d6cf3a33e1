import shutil
import subprocess
from collections import Counter

import numpy as np
import pytest

from corpora.reserved import SENTENCE_END_ID
from corpora.support.errors import InputError
from corpora.tokens import TokenText
from lm_builder.models.language_model import MAX_SAMPLED_UNITS
from lm_builder.ngram import scoring
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.kenlm.reader import KenlmBinaryModel, is_kenlm_binary
from tests.lm_builder.ngram import plain_ngrams as plain

TRAIN = plain.random_sentences(1, 300)
HELD_OUT = [*plain.random_sentences(2, 40, units=34), [], *TRAIN[:10]]


def stepwise_scores(model, text):
    scores = []
    for sentence in range(len(text)):
        state = model.start()
        for unit in [*text.select(np.array([sentence])).ids.tolist(), SENTENCE_END_ID]:
            distribution = model.next_log10_probabilities(state)
            score, state = model.advance(state, unit)
            assert score == pytest.approx(distribution[unit], abs=1e-6)
            assert (10**distribution).sum() == pytest.approx(1, abs=1e-5)
            scores.append(score)
    return scores


@pytest.mark.parametrize(("order", "prune"), [(1, (0,)), (3, (0,)), (5, (0, 1)), (10, (0,))])
def test_both_scorers_back_off_like_the_definition(monkeypatch, order, prune):
    monkeypatch.setattr(scoring, "_BLOCK_UNITS", 7)
    model = estimate(TokenText.from_sentences(TRAIN), order, prune)
    expected = plain.sentence_scores(plain.kneser_ney(TRAIN, model.units, order, prune), HELD_OUT)
    text = TokenText.from_sentences(HELD_OUT, model.units)
    assert model.log10_probabilities(text) == pytest.approx(expected, abs=1e-5)
    assert stepwise_scores(model, text) == pytest.approx(expected, abs=1e-5)


def test_a_unit_outside_the_model_is_an_error_not_a_wild_read():
    model = estimate(TokenText.from_sentences(TRAIN), 2)
    with pytest.raises(IndexError):
        model.advance(model.start(), len(model.units))


def test_samples_follow_the_model_and_the_seed():
    model = estimate(TokenText.from_sentences(plain.random_sentences(5, 12, 4, 3)), 3)
    sample = model.sample(40_000, seed=1)
    assert np.array_equal(sample.ids, model.sample(40_000, seed=1).ids)
    assert list(model.sample(20, seed=1)) != list(model.sample(20, seed=2))
    for sentence, count in Counter(map(tuple, sample)).most_common(40):
        scores = model.log10_probabilities(TokenText.from_sentences([sentence], model.units))
        expected = len(sample) * 10 ** scores.sum()
        assert abs(count - expected) < 4.5 * expected**0.5


def test_sampling_ends_when_the_model_never_does(tmp_path):
    entries = {("<s>",): (-99, 0), ("</s>",): (-99, 0), ("a",): (0, 0)}
    (tmp_path / "lm.arpa").write_text(plain.format_arpa(entries))
    assert set(read_arpa(tmp_path / "lm.arpa").sample(120, 0).lengths) == {MAX_SAMPLED_UNITS}


@pytest.mark.parametrize(("order", "prune"), [(1, ()), (3, ()), (6, ()), (6, (0, 1))])
def test_kenlm_loads_our_file_and_scores_alike(tmp_path, order, prune):
    kenlm = pytest.importorskip("kenlm")
    model = estimate(TokenText.from_sentences(TRAIN), order, prune)
    write_arpa(model, tmp_path / "lm.arpa.gz", min_order=2)
    peer = kenlm.Model(str(tmp_path / "lm.arpa.gz"))
    expected = [score for s in HELD_OUT for score, _, _ in peer.full_scores(" ".join(s))]
    found = model.log10_probabilities(TokenText.from_sentences(HELD_OUT))
    assert found == pytest.approx(expected, abs=1e-5)


@pytest.mark.skipif(not shutil.which("build_binary"), reason="build_binary is not installed")
@pytest.mark.parametrize("structure", ["probing", "trie"])
def test_a_kenlm_binary_scores_like_its_arpa(tmp_path, structure):
    pytest.importorskip("kenlm")
    arpa, binary = tmp_path / "lm.arpa", tmp_path / "lm.bin"
    model = estimate(TokenText.from_sentences([*TRAIN, ["not<unk>"]]), 3)
    write_arpa(model, arpa)
    subprocess.run(["build_binary", structure, arpa, binary], check=True, capture_output=True)
    assert is_kenlm_binary(binary)
    assert not is_kenlm_binary(arpa)
    loaded = KenlmBinaryModel(binary)
    assert sorted(loaded.units) == sorted(model.units)
    assert loaded.summary() == model.summary()
    text = TokenText.from_sentences(HELD_OUT, loaded.units)
    expected = model.log10_probabilities(text)
    assert loaded.log10_probabilities(text) == pytest.approx(expected, abs=1e-5)
    assert stepwise_scores(loaded, text) == pytest.approx(expected, abs=1e-5)

    whole = binary.read_bytes()
    for size in (60, len(whole) // 2, len(whole) - 9):
        (tmp_path / "cut.bin").write_bytes(whole[:size])
        with pytest.raises(InputError, match="cannot load this binary"):
            KenlmBinaryModel(tmp_path / "cut.bin")
