"""The shards that choose and count a budget's candidates, against counting by dictionary."""

import math
from collections import Counter, defaultdict

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.reserved import RESERVED
from corpora.support.cores.shards import finish, shard_folder
from corpora.tokens import TokenText
from lm_builder.ngram.refit.budget import growing, ranking
from lm_builder.ngram.refit.budget.limits import Wanted
from tests.lm_builder.ngram import plain_ngrams as plain
from tests.lm_builder.ngram.sound_models import corpora_of


def counted_candidates(sentences, order, wanted, shard_units=10**9, shelf_units=10**6):
    """The count of each candidate, and in how many stretches it occurs."""
    text = TokenText.from_sentences(sentences)
    with pytest.MonkeyPatch.context() as patch, shard_folder() as folder:
        patch.setattr(growing, "SHARD_UNITS", shard_units)
        patch.setattr(ranking, "_SHELF_UNITS", shelf_units)
        grown = finish(growing.grow(text, order, wanted, folder))
        graph, tally = grown.graph(), grown.tallies()[0]()
    ngrams = [()]
    for parent, token in zip(graph.parent[1:], graph.tokens[1:], strict=True):
        ngrams.append((*ngrams[parent], text.vocabulary[token]))
    assert [ngrams[node] for node in graph.suffix] == [ngram[1:] for ngram in ngrams]
    places = list(zip(graph.parent[1:], graph.tokens[1:], strict=True))
    assert places == sorted(set(places))
    found = zip(ngrams, tally.counts.tolist(), tally.stretches.tolist(), strict=True)
    return {ngram: (count, spread) for ngram, count, spread in found if count}


def all_counts(sentences, order):
    return {**plain.raw_counts(sentences, order), (RESERVED[1],): len(sentences)}


@given(
    corpora_of("a", "b", "+c"),
    st.integers(1, 6),
    st.sampled_from([0, None, 10**6]),
    st.sampled_from([(10**9, 10**6), (10**9, 12), (9, 10**6), (9, 12)]),
)
def test_with_room_the_contexts_decide_however_the_text_is_parted(sentences, order, least, sizes):
    counts = all_counts(sentences, order)

    def is_taken(context):
        recurs = not context or counts[context] > 1
        tells = len(context) < 2 or counts[context[1:]] > 1
        return {0: recurs, None: tells, 10**6: True}[least]

    found = counted_candidates(sentences, order, Wanted(10**7, least), *sizes)
    expected = {ngram: count for ngram, count in counts.items() if is_taken(ngram[:-1])}
    assert {ngram: count for ngram, (count, _) in found.items()} == expected


@pytest.mark.parametrize("sizes", [(10**9, 10**6), (10**9, 400), (3000, 400)])
def test_without_room_the_ngrams_that_gain_most_are_taken(sizes):
    sentences = plain.random_sentences(1, 2000)
    counts = all_counts(sentences, 4)
    found = counted_candidates(sentences, 4, Wanted(600, 400), *sizes)
    assert len(found) == 600 - 1  # <unk> has a unigram, and no count.
    assert all(counts[ngram] == count for ngram, (count, _) in found.items())

    types = Counter(ngram[:-1] for ngram in counts)
    total = sum(len(sentence) + 1 for sentence in sentences)

    def chance(ngram):
        if len(ngram) == 1:
            return counts[ngram] / total
        passed_down = 0.75 * types[ngram[:-1]] * chance(ngram[1:])
        return (counts[ngram] - 0.75 + passed_down) / counts[ngram[:-1]]

    def gain(ngram):
        own = chance(ngram)
        shorter = chance(ngram[1:]) * 0.75 * types[ngram[:-1]] / counts[ngram[:-1]]
        return counts[ngram[:-1]] * (own * math.log(own / shorter) - own + shorter)

    best = sorted((g for g in counts if len(g) > 1 and counts[g[:-1]] > 1), key=gain)[-150:]
    assert set(best) <= found.keys()


@pytest.mark.parametrize("shard_units", [10**9, 1000])
def test_stretches_are_counted_across_shards(shard_units):
    # Each of the 64 stretches is five sentences of 16 positions.
    sentences = [[f"u{(n // 7) % 5}", *"abababab", *[f"v{n // 90}"] * 5] for n in range(320)]
    stretches = defaultdict(set)
    for number, sentence in enumerate(sentences):
        for ngram in all_counts([sentence], 3):
            stretches[ngram].add(number // 5)
    found = counted_candidates(sentences, 3, Wanted(10**6, 0), shard_units)
    assert {g: spread for g, (_, spread) in found.items()} == {
        g: len(s) for g, s in stretches.items()
    }
