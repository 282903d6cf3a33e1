from dataclasses import replace
from functools import partial
from itertools import product

import numpy as np
import pytest

from corpora.support.cores.shards import finish, shard_folder
from corpora.support.errors import InputError
from corpora.tokens import TokenText
from lm_builder.models.composites.augment import AugmentedSettings
from lm_builder.models.registry import MODELS
from lm_builder.neural import sampled_text as sampling
from lm_builder.neural.distributions import distributions
from lm_builder.neural.settings import LstmSettings
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.refit.budget.growing import grow
from lm_builder.ngram.refit.budget.limits import wanted_for
from lm_builder.ngram.refit.smoothing.expected_counts import expected_counts
from segmentation.units.grammar import UnitGrammar
from segmentation.units.marking import STYLES, Marking


@pytest.mark.parametrize("style", STYLES)
def test_the_legal_sequences_are_those_that_marking_can_write(style):
    marking, longest = Marking(style), 5
    words = [["<unk>"], *(marking.mark(["a"] * morphs) for morphs in range(1, longest + 1))]
    words += [marking.mark(["", *["a"] * morphs]) for morphs in range(1, longest)]
    words = {tuple(word) for word in words}
    written, sentences = set(), [[]]
    while sentences:
        sentences = [[*sentence, word] for sentence in sentences for word in words]
        sentences = [words for words in sentences if len(marking.sentence(words)) <= longest]
        written |= {tuple(marking.sentence(sentence)) for sentence in sentences}
    inventory = sorted({unit for sentence in written for unit in sentence})
    every = [units for length in range(longest + 1) for units in product(inventory, repeat=length)]
    text = TokenText.from_sentences(every)
    legal = UnitGrammar(text.vocabulary, marking).legal_sentences(text)
    assert {units for units, kept in zip(every, legal, strict=True) if kept} == written


def test_sampled_text_is_legal_and_a_killed_run_keeps_its_rounds(lstm, tmp_path, monkeypatch):
    monkeypatch.setattr(sampling, "ROUND_SENTENCES", 2000)
    marking = Marking("left")
    whole = list(sampling.sampled_text(lstm, 5000, marking, 0, None))
    assert 4500 < len(whole) < 5000
    assert not any(marking.rejoin_units(sentence).faults for sentence in whole)
    assert whole[:100] != whole[2000:2100]
    sampling.sampled_text(lstm, 4000, marking, 0, tmp_path)
    draw, drawn = sampling.sample_from_network, []

    def counted(network, sentences, *rest):
        drawn.append(sentences)
        return draw(network, sentences, *rest)

    monkeypatch.setattr(sampling, "sample_from_network", counted)
    assert list(sampling.sampled_text(lstm, 5000, marking, 0, tmp_path)) == whole
    assert drawn == [1000]


def test_no_legal_sample_gives_a_message(lstm):
    with pytest.raises(InputError, match="legal"):
        sampling.sampled_text(lstm, 10, Marking("tag"), 0, None)


@pytest.mark.parametrize("kind", ["lstm", "transformer"])
def test_expected_counts_sum_the_networks_probabilities(kind, units, request):
    model, text = request.getfixturevalue(kind), units.dev.select(np.arange(30))
    with shard_folder() as folder:
        graph = finish(grow(units.train, 3, wanted_for(None), folder)).graph()
    ngrams = [()]
    for parent, unit in zip(graph.parent[1:], graph.tokens[1:].tolist(), strict=True):
        ngrams.append((*ngrams[parent], unit))
    histories, counts = np.zeros((2, len(ngrams)))
    for ids in np.split(text.ids, text.offsets[1:-1]):
        state, history = model.start(), (1,)
        for unit in [*ids.tolist(), 2]:
            chances = 10 ** model.next_log10_probabilities(state)
            ends = {history[start:] for start in range(len(history) + 1)}
            histories += [ngram in ends for ngram in ngrams]
            counts[1:] += [chances[ngram[-1]] * (ngram[:-1] in ends) for ngram in ngrams[1:]]
            state, history = model.advance(state, unit)[1], (*history, unit)
    found = expected_counts(graph, text, partial(distributions, model))
    assert np.array_equal(found.as_context, histories)
    np.testing.assert_allclose(found.as_ngram, counts, rtol=0.15, atol=0.01)


def test_augmentation_pours_the_neural_models_knowledge_into_ngrams(lstm, units, tmp_path):
    few = replace(units, train=units.train.select(np.arange(40)))
    plain = estimate(few.train, 4)
    settings = AugmentedSettings(order=4, multiple=200)
    whole = settings.train(few, {"neural": lstm})
    small = settings.model_copy(update={"max_ngrams": plain.ngrams}).train(few, {"whole": whole})
    small.save(tmp_path)
    small = settings.load(tmp_path, small.units)

    def total(model):
        return model.log10_probabilities(units.dev).sum()

    assert list(whole.units) == list(lstm.units)
    assert small.ngrams <= plain.ngrams < whole.ngrams
    halfway = (total(plain) + total(lstm)) / 2
    assert min(total(whole), total(small)) > halfway > total(plain)


def test_parts_equal_the_rows_that_they_can_share():
    pruned = MODELS.parse({"type": "augmented", "neural": {"size": "small"}, "max_ngrams": 99})
    (whole,) = pruned.parts().values()
    assert whole.max_ngrams is None
    assert whole.parts() == {"neural": LstmSettings(size="small")}
