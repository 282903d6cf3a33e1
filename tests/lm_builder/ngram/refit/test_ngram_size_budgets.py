import subprocess
import sys

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.corpus import read_corpus
from corpora.normalize import Normalizer
from corpora.reserved import RESERVED
from corpora.support.cores.shards import finish
from corpora.support.errors import InputError
from corpora.support.memory.limit import limited_to
from corpora.support.settings import parse_settings
from corpora.tokens import TokenText
from lm_builder.models.language_model import TrainingUnits
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.refit.budget.estimation import estimate_within_budget
from lm_builder.ngram.refit.budget.growing import grow
from lm_builder.ngram.refit.budget.limits import Wanted
from lm_builder.ngram.refit.graph import model_of
from lm_builder.ngram.refit.mix import mix
from lm_builder.ngram.refit.prune.rounds import prune
from lm_builder.ngram.refit.smoothing import fitting
from lm_builder.ngram.refit.smoothing.evidence import Evidence
from lm_builder.ngram.refit.smoothing.weigher import Weigher
from lm_builder.ngram.refit.smoothing.weighing import smooth
from lm_builder.ngram.settings import NgramSettings
from lm_builder.ngram.trie import MAX_ORDER
from segmentation.units.marking import Marking
from tests.lm_builder.ngram import plain_ngrams as plain
from tests.lm_builder.ngram.sound_models import assert_sound, corpora_of, entries_of

VOCABULARY = [*RESERVED, *(f"é{number}" for number in range(30))]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("budgets")


def text_of(seed, count, backwards=False):
    sentences = plain.random_sentences(seed, count)
    return TokenText.from_sentences([s[::-1] if backwards else s for s in sentences], VOCABULARY)


def perplexity(model, text):
    return 10 ** -model.log10_probabilities(text).mean()


@given(
    corpora_of("a", "b", "+c", "<unk>"),
    st.none() | corpora_of("a", "b", "new"),
    st.integers(1, 10),
    st.integers(0, 80),
)
def test_the_budget_is_met_exactly_and_contexts_sum_to_one(folder, sentences, dev, order, spare):
    vocabulary = [*RESERVED, "unseen", "a", "b", "+c"]
    train = TokenText.from_sentences(sentences, vocabulary)
    budget = len(vocabulary) + spare
    model = estimate_within_budget(train, dev and TokenText.from_sentences(dev), order, budget)
    entries = entries_of(model, folder)
    possible = plain.raw_counts(sentences, order).keys() | {(unit,) for unit in vocabulary}
    assert entries.keys() <= possible
    assert len(entries) == min(budget, len(possible))
    assert entries["unseen",][0] > -10
    assert_sound(entries)


@pytest.mark.parametrize("prior_weights", [[1.0], [1.0, 0.3]])
@pytest.mark.parametrize("candidates", [500, 100_000])
def test_fitting_follows_the_likelihood_of_the_scorer(
    monkeypatch, tmp_path, prior_weights, candidates
):
    texts, dev = [text_of(1, 300), text_of(4, 900)][: len(prior_weights)], text_of(2, 100)
    grown = finish(grow(TokenText.concatenate(texts), 4, Wanted(candidates, 0), tmp_path, texts))
    evidence = Evidence(grown.graph(), grown.tallies())
    assert evidence.unlisted.any() == (candidates == 500)
    weigher, random = Weigher(evidence.width, prior_weights), np.random.default_rng(0)
    batch = fitting.Batch(evidence, dev)
    weigher.whiten(batch.draw(random).features)
    start, direction = random.normal(0, 0.05, (2, len(weigher.weights)))

    def scored(weights):
        weigher.weights[:] = weights
        model = model_of(smooth(evidence, weigher), VOCABULARY)
        return model.log10_probabilities(dev).mean() * np.log(10)

    rise, exact = scored(start + direction / 50) - scored(start - direction / 50), scored(start)
    assert batch.draw(random).likelihood(weigher)[0] == pytest.approx(exact, abs=0.01)
    for name in ("_STAND_INS_ALONE", "_STAND_INS_AMONG_TEXTS"):
        monkeypatch.setattr(fitting, name, 1e9)
    mean, slopes = batch.draw(random).likelihood(weigher)
    assert mean == pytest.approx(exact, abs=1e-4)
    usual_slope = np.linalg.norm(slopes) * direction.std()  # This one may be nearly flat.
    assert slopes @ direction == pytest.approx(rise * 25, rel=0.03, abs=0.01 * usual_slope)


@pytest.mark.parametrize("dev", [None, text_of(2, 1), text_of(2, 300)])
def test_a_budget_beats_count_pruning_with_any_amount_of_dev(dev):
    train, test = text_of(1, 2000), text_of(3, 1000)
    by_count = estimate(train, 5, prune=(0, 20))
    ours = estimate_within_budget(train, dev, 5, by_count.ngrams)
    assert perplexity(ours, test) < 0.97 * perplexity(by_count, test)


def test_unknown_words_in_dev_do_not_drain_the_known_ones():
    train, sentences = text_of(1, 500), plain.random_sentences(2, 200)
    noisy = [*sentences, *[["new"] * 50] * 10]
    scores = [
        perplexity(estimate_within_budget(train, dev, 3, 500), text_of(3, 500))
        for dev in map(TokenText.from_sentences, (sentences, noisy))
    ]
    assert scores[1] == pytest.approx(scores[0], rel=0.02)


def test_on_real_letters_a_budget_beats_count_and_entropy_pruning(data):
    def letters(split):
        words = read_corpus([data / f"text/kn-stories/{split}.txt.xz"], Normalizer()).sentences
        return TokenText.from_sentences("_".join(sentence) for sentence in words)

    train, dev, test = map(letters, ("train", "dev", "test"))
    by_count = estimate(train, 6, prune=(0, 5))
    by_entropy = prune(estimate(train, 6), by_count.ngrams)
    ours = estimate_within_budget(train, dev, 6, by_count.ngrams)
    assert perplexity(ours, test) < perplexity(by_entropy, test) < perplexity(by_count, test)


@pytest.mark.parametrize("max_ngrams", [None, 1500])
def test_mixed_sources_beat_each_alone_and_their_concatenation(max_ngrams):
    near = text_of(1, 60)
    far = TokenText.concatenate([text_of(4, 1000), text_of(5, 3000, backwards=True)])
    both, settings = (
        TokenText.concatenate([near, far]),
        NgramSettings(order=3, max_ngrams=max_ngrams),
    )

    def trained(train, **sources):
        return settings.train(TrainingUnits(train, text_of(2, 200), Marking(), 0, sources), {})

    mixed, test = trained(both, near=near, far=far), text_of(3, 500)
    assert list(mixed.units) == VOCABULARY
    assert max_ngrams in (None, mixed.ngrams)
    assert perplexity(mixed, test) < min(perplexity(trained(t), test) for t in (near, far, both))


def test_too_small_a_budget_or_memory_is_refused():
    with pytest.raises(InputError, match="32 n-grams is below the 33 units"):
        estimate_within_budget(text_of(1, 10), None, 3, 32)
    with limited_to("200M"), pytest.raises(InputError, match=r"units needs 25\dM .* is 200M"):
        estimate_within_budget(text_of(1, 1000), None, 3, 100)


@pytest.mark.parametrize(
    "values",
    [{"order": MAX_ORDER + 1}, {"prune": [0, 2, 1]}, {"prune": [0, 1], "max_ngrams": 100}],
)
def test_settings_that_give_no_model_are_refused(values):
    assert parse_settings(NgramSettings, {"order": MAX_ORDER}).order == MAX_ORDER
    with pytest.raises(InputError, match=next(iter(values))):
        parse_settings(NgramSettings, values)


@pytest.fixture(scope="module")
def shrunk(folder):
    """Models by budget, pruning and mixing, down to unigrams alone, and their files."""
    train = text_of(1, 500)
    models = [estimate_within_budget(train, None, 6, size) for size in (33, 3000)]
    models += [prune(estimate(train, 6), 400), mix([models[1], estimate(text_of(2, 9), 3)], [2, 1])]
    for number, model in enumerate(models):
        write_arpa(model, folder / f"{number}.arpa")
    return {folder / f"{number}.arpa": model for number, model in enumerate(models)}


def test_kenlm_loads_the_models_and_scores_alike(shrunk):
    kenlm, test = pytest.importorskip("kenlm"), text_of(3, 50)
    for path, model in shrunk.items():
        theirs = kenlm.Model(str(path))
        scores = [score for line in test for score, *_ in theirs.full_scores(" ".join(line))]
        assert scores == pytest.approx(model.log10_probabilities(test), abs=1e-4)


def test_kaldilm_loads_the_models_and_skips_no_ngram(shrunk):
    pytest.importorskip("kaldilm")
    # In a process of its own, since kaldilm exits on a file that it dislikes.
    script = "import kaldilm, sys\nfor path in sys.argv[1:]: assert kaldilm.arpa2fst(path)"
    done = subprocess.run([sys.executable, "-c", script, *shrunk], capture_output=True, text=True)
    assert done.returncode == 0, done.stderr
    assert "skipped" not in done.stderr
