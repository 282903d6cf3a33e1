import tempfile
from pathlib import Path

import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.tokens import TokenText
from lm_builder.neural.sequences import Sequences
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.refit.blending import blend
from tests.lm_builder.ngram.sound_models import assert_sound, corpora_of, entries_of

VOCABULARY = TokenText.from_sentences([[f"u{number}" for number in range(60)]]).vocabulary


def chain_text(language, sentences, seed):
    """Sentences of a seeded first-order Markov chain."""
    chances = np.random.default_rng(language).dirichlet(np.full(60, 0.2), 60).cumsum(1)
    random = np.random.default_rng(seed)
    columns = [random.integers(60, size=sentences)]
    for _ in range(7):
        columns.append((chances[columns[-1]] > random.random((sentences, 1))).argmax(1))
    rows = np.transpose(columns).tolist()
    return TokenText.from_sentences([[f"u{unit}" for unit in row] for row in rows], VOCABULARY)


def teacher_from(model):
    """A bigram model's distribution at each position of a text."""
    after = [model.advance(model.start(), unit)[1] for unit in range(len(model.units))]
    table = np.array([10 ** model.next_log10_probabilities(state) for state in after], np.float32)

    def teacher(text):
        inputs = Sequences.of(text).inputs
        yield np.arange(len(inputs)), table[inputs]

    return teacher


@settings(max_examples=15)
@given(
    st.lists(corpora_of("a", "b", "<unk>"), min_size=1, max_size=2),
    corpora_of("a", "b", "c"),
    st.one_of(st.just([]), corpora_of("a", "c", "d", "<unk>")),
    st.integers(1, 5),
)
def test_a_blend_is_a_sound_model(real, samples, dev, order):
    vocabulary = TokenText.from_sentences([list("abcd")]).vocabulary
    *real, samples, dev = (TokenText.from_sentences(t, vocabulary) for t in (*real, samples, dev))
    with tempfile.TemporaryDirectory() as folder:
        blended = blend(real, samples, teacher_from(estimate(samples, 2)), dev, order, None)
        assert_sound(entries_of(blended, Path(folder)))


def test_a_good_teacher_helps_and_a_bad_one_does_no_harm():
    real, dev, test = (chain_text(0, 150, seed) for seed in range(3))

    def perplexity(model):
        return 10 ** -model.log10_probabilities(test).mean()

    teachers = [estimate(chain_text(language, 3000, 3), 2) for language in (0, 1)]
    good, bad = (
        blend([real], model.sample(600, 0), teacher_from(model), dev, 3, None) for model in teachers
    )
    plain = perplexity(estimate(real, 3))
    assert perplexity(good) < 0.75 * plain
    assert perplexity(bad) < plain
