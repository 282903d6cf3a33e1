import math
import re
from collections import Counter

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.errors import InputError
from corpora.tokens import TokenText
from lm_builder.models.refitting import prune_ngram
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.refit.prune.rounds import prune
from tests.lm_builder.ngram import plain_ngrams as plain
from tests.lm_builder.ngram.sound_models import (
    assert_sound,
    corpora_of,
    entries_of,
    model_from,
    next_units,
)


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("pruning")


@pytest.fixture(scope="module")
def trigram():
    return estimate(TokenText.from_sentences(plain.random_sentences(1, 400, units=8)), 3)


def trigram_usage(entries):
    """How often a trigram model's own text holds each history and next unit."""
    histories, distributions = {("<s>",): 1.0}, {}
    for _ in range(80):
        usage, following = Counter(), Counter()
        for history, share in histories.items():
            if history not in distributions:
                distributions[history] = next_units(entries, history)
            for unit, probability in distributions[history].items():
                usage[(*history, unit)] = share * probability
                following[("<s>",) if unit == "</s>" else (history[-1], unit)] += (
                    share * probability
                )
        histories = following
    return usage


def cross_entropy(usage, entries):
    return -sum(share * plain.backoff_score(entries, g) for g, share in usage.items()) * math.log(
        10
    )


def with_new_backoffs(probabilities):
    entries = {ngram: (value, 0) for ngram, value in probabilities.items()}
    for context in sorted({ngram[:-1] for ngram in entries if len(ngram) > 1}, key=len):
        family = [ngram for ngram in entries if ngram[:-1] == context]
        here = 1 - sum(10 ** entries[ngram][0] for ngram in family)
        below = 1 - sum(10 ** plain.backoff_score(entries, ngram[1:]) for ngram in family)
        entries[context] = entries[context][0], math.log10(here / below)
    return entries


@given(corpora_of("a", "b", "+c", "<unk>"), st.integers(1, 5), st.integers(0, 60))
def test_any_model_is_pruned_to_the_size_and_sums_to_one(folder, sentences, order, spare):
    model = estimate(TokenText.from_sentences(sentences), order)
    budget = len(model.units) + spare
    entries = entries_of(prune(model, budget), folder)
    assert len(entries) == min(budget, model.ngrams)
    assert_sound(entries)


@given(corpora_of("a", "b", "+c"), st.randoms(use_true_random=False), st.floats(0.1, 1))
def test_a_file_with_holes_and_wild_weights_comes_out_sound(folder, sentences, chance, share):
    entries = plain.kneser_ney(sentences, ["<unk>", "<s>", "</s>", "a", "b", "+c"], 4)
    weights = [-60, -12, -1, -0.1, 0]
    damaged = {
        ngram: (chance.choice(weights), chance.choice([*weights, 3]))
        for ngram in [*entries, ("</s>", "<s>"), ("<s>", "<s>")]
        if len(ngram) == 1 or chance.random() < 0.7
    }
    model = model_from(damaged, folder)
    budget = max(6, int(share * model.ngrams))
    pruned = entries_of(prune(model, budget, threshold=1e-9), folder)
    assert len(pruned) <= budget
    assert_sound(pruned, 1e-3)  # A large back-off weight magnifies the file's rounding.


def test_unigrams_alone_become_the_unit_frequencies_of_the_whole_model(trigram, folder):
    frequencies = Counter()
    for ngram, share in trigram_usage(entries_of(trigram, folder)).items():
        frequencies[ngram[-1]] += share
    unigrams = entries_of(prune(trigram, len(trigram.units)), folder)
    assert next_units(unigrams, ()) == pytest.approx(frequencies, rel=0.02)


def test_refitting_beats_keeping_the_probabilities_and_choosing_by_count(trigram, folder):
    whole = entries_of(trigram, folder)
    usage = trigram_usage(whole)
    text = TokenText.from_sentences(plain.random_sentences(1, 400, units=8))
    by_count = estimate(text, 3, prune=(0, 12))
    pruned = entries_of(prune(trigram, by_count.ngrams), folder)
    unfitted = with_new_backoffs({ngram: whole[ngram][0] for ngram in pruned})
    losses = [
        cross_entropy(usage, entries) - cross_entropy(usage, whole)
        for entries in (pruned, unfitted, entries_of(by_count, folder))
    ]
    assert 0 < losses[0] < 0.8 * min(losses[1:])


def test_no_kept_probability_can_be_bettered(trigram, folder):
    usage = trigram_usage(entries_of(trigram, folder))
    pruned = entries_of(prune(trigram, 60), folder)
    probabilities = {ngram: values[0] for ngram, values in pruned.items()}
    best = cross_entropy(usage, pruned)
    # Rare n-grams, which can rise without filling their context.
    rare = [ngram for ngram in pruned if len(ngram) > 1 and pruned[ngram][0] < -0.7]
    assert len(rare) > 5
    for ngram in rare[:8]:
        for change in (-0.02, 0.02):
            changed = with_new_backoffs(probabilities | {ngram: probabilities[ngram] + change})
            assert cross_entropy(usage, changed) > best


def test_a_threshold_bounds_the_cost_of_each_removal(trigram, folder):
    whole = entries_of(trigram, folder)
    usage, sizes = trigram_usage(whole), [len(whole)]
    for threshold in (1e-5, 1e-4, 1e-3):
        pruned = entries_of(prune(trigram, threshold=threshold), folder)
        mean_cost = (cross_entropy(usage, pruned) - cross_entropy(usage, whole)) / (
            len(whole) - len(pruned)
        )
        assert threshold / 30 < mean_cost < threshold
        sizes.append(len(pruned))
    assert sizes == sorted(set(sizes), reverse=True)


@pytest.mark.parametrize(
    ("settings", "message"),
    [
        ({"max_ngrams": 5}, "below the 11 units"),
        ({"threshold": 0.0}, "above 0"),
        ({"threshold": math.nan}, "above 0"),
        ({}, "how far to prune"),
    ],
)
def test_impossible_targets_are_refused(trigram, tmp_path, settings, message):
    write_arpa(trigram, tmp_path / "whole.arpa")
    with pytest.raises(InputError, match=message):
        prune_ngram(tmp_path / "whole.arpa", tmp_path / "small.arpa", **settings)
    assert not (tmp_path / "small.arpa").exists()


def test_the_input_is_never_overwritten(trigram, tmp_path):
    write_arpa(trigram, tmp_path / "whole.arpa")
    with pytest.raises(InputError, match="also an input"):
        prune_ngram(tmp_path / "whole.arpa", tmp_path / "whole.arpa", max_ngrams=20)


def test_the_command_halves_a_file_and_reports_the_cost(trigram, tmp_path, cli):
    write_arpa(trigram, tmp_path / "whole.arpa")
    dev = plain.random_sentences(2, 50, units=8)
    (tmp_path / "dev.txt").write_text("".join(" ".join(line) + "\n" for line in dev), "utf-8")
    half = trigram.ngrams // 2
    arguments = "whole.arpa", "-o", "half.arpa.gz", "--max-ngrams", half, "--dev", "dev.txt"
    told = cli("ngram", "prune", *arguments, cwd=tmp_path).stderr
    pruned = read_arpa(tmp_path / "half.arpa.gz")
    assert pruned.ngrams == half
    expected = [
        10 ** -np.mean(plain.sentence_scores(entries_of(model, tmp_path), dev))
        for model in (trigram, pruned)
    ]
    reported = re.search(r"([\d.]+) before, ([\d.]+) after", told).groups()
    assert list(map(float, reported)) == pytest.approx(expected, abs=0.06)
