import pickle
import random
from collections import Counter
from dataclasses import replace

import numpy as np
import pytest

from corpora.reserved import RESERVED
from corpora.support.cores.shards import finish
from corpora.support.errors import InputError
from corpora.support.memory.disk_arrays import map_file
from corpora.tokens import TokenText
from lm_builder.ngram import trie
from lm_builder.ngram.counting import scanning, sharding
from lm_builder.ngram.counting.counted import Counting
from lm_builder.ngram.counting.storage import Workspace
from lm_builder.ngram.counting.windows import Packing, TextWindows
from lm_builder.ngram.estimate import kneser_ney
from lm_builder.ngram.estimate.kneser_ney import counting_shards, estimate
from lm_builder.ngram.formats.arpa.writer import write_arpa
from tests.lm_builder.ngram import plain_ngrams as plain

# Every second unit is a word boundary.
SENTENCES = [" <w> ".join(units).split() for units in plain.random_sentences(1, 400, 60)] + [[]]
TEXT = TokenText.from_sentences(SENTENCES)


@pytest.fixture
def short_shards(monkeypatch):
    monkeypatch.setattr(sharding, "SHARD_ROWS", 500)


def arpa_of(model, folder):
    write_arpa(model, folder / "lm.arpa")
    return (folder / "lm.arpa").read_text("utf-8")


@pytest.mark.parametrize(("order", "prune"), [(1, ()), (2, (0, 2)), (5, (0, 1, 1, 2)), (12, ())])
def test_shards_done_apart_and_in_any_order_change_no_byte(
    tmp_path, monkeypatch, short_shards, order, prune
):
    expected = arpa_of(estimate(TEXT, order, prune), tmp_path)
    TEXT.save(tmp_path, "text")
    text, chance = TokenText.load(tmp_path, "text"), random.Random(0)
    for shards in counting_shards(text, order, prune, tmp_path):
        assert len(shards) > 5
        for shard in chance.sample(shards, len(shards)):
            workspace = Workspace(64, chance.choice([70, 200, 5000]))
            monkeypatch.setattr(Workspace, "within_limit", lambda *_, own=workspace: own)
            sent = pickle.dumps(shard)
            assert len(sent) < text.ids.nbytes / 5
            pickle.loads(sent).do()
    monkeypatch.setattr(sharding, "count_rows", None)
    assert arpa_of(estimate(text, order, prune, tmp_path), tmp_path) == expected


def test_a_stopped_count_resumes_at_the_shard(tmp_path, monkeypatch, short_shards):
    expected, counted = arpa_of(estimate(TEXT, 4), tmp_path), []

    def count_rows(rows, *others):
        counted.append(len(rows))
        ngrams = scanning.count_rows(rows, *others)
        if len(counted) == 3:
            raise KeyboardInterrupt
        return ngrams

    monkeypatch.setattr(sharding, "count_rows", count_rows)
    with pytest.raises(KeyboardInterrupt):
        estimate(TEXT, 4, folder=tmp_path)
    assert arpa_of(estimate(TEXT, 4, folder=tmp_path), tmp_path) == expected
    assert sum(counted) == TEXT.predicted_tokens + counted[2]
    assert max(counted) < TEXT.predicted_tokens / 4, "the boundary unit is spread over shards"
    assert not list(tmp_path.glob("*/text-*/*.bin"))


def test_other_settings_do_not_take_these_shards(tmp_path, short_shards):
    for prune in [(), (0, 1)]:
        sharded = arpa_of(estimate(TEXT, 3, prune, tmp_path), tmp_path)
        assert sharded == arpa_of(estimate(TEXT, 3, prune), tmp_path)


def test_a_short_text_makes_no_files(tmp_path):
    assert estimate(TEXT, 3, folder=tmp_path).ngrams == estimate(TEXT, 3).ngrams
    assert not list(tmp_path.iterdir())


def test_a_cut_shard_is_named(tmp_path, short_shards):
    finish(counting_shards(TEXT, 3, (), tmp_path))
    next(tmp_path.glob("*/range-2/*.bin")).write_bytes(b"")
    with pytest.raises(InputError, match=r"range-2.*cut short"):
        estimate(TEXT, 3, folder=tmp_path)


def test_only_the_ngrams_that_pruning_keeps_are_limited(tmp_path, monkeypatch, short_shards):
    pruned = estimate(TEXT, 6, (0, 3)).ngrams
    monkeypatch.setattr(trie, "MAX_NODES", pruned + 1)
    assert estimate(TEXT, 6, (0, 3), tmp_path / "pruned").ngrams == pruned
    with pytest.raises(InputError, match="n-grams; prune it"):
        estimate(TEXT, 6, (), tmp_path / "whole")
    assert len(list(tmp_path.glob("whole/*/range-?"))) < 4


@pytest.mark.parametrize("prune", [(0,), (0, 1, 2)])
def test_counts_and_thresholds_beyond_32_bits(tmp_path, monkeypatch, prune):
    """The text stands 2^32 times over."""
    times, in_order, raw_counts = 2**32, scanning.in_order, plain.raw_counts
    prune = tuple(count * times for count in prune)
    counting = replace(Counting.of(TEXT, 3, ()), positions=2**50, thresholds=(*prune, 0, 0)[:3])
    monkeypatch.setattr(Counting, "of", lambda *_: counting)
    monkeypatch.setattr(scanning, "in_order", lambda *args: in_order(*args)._replace(repeats=times))
    found = kneser_ney.last_ngram_counts(TEXT, 3)
    scaled = {length: (raw * times, lefts) for length, (raw, lefts) in found.items()}
    monkeypatch.setattr(kneser_ney, "last_ngram_counts", lambda *_: scaled)
    monkeypatch.setattr(
        plain,
        "raw_counts",
        lambda *args: Counter({g: n * times for g, n in raw_counts(*args).items()}),
    )
    entries = plain.parse_arpa(arpa_of(estimate(TEXT, 3), tmp_path))
    expected = plain.kneser_ney(SENTENCES, TEXT.vocabulary, 3, prune)
    # The formulas take a back-off weight of 1e-11 as 1 less a sum, which loses digits.
    assert plain.largest_difference(entries, expected) < 1e-4


def test_a_text_is_read_beyond_32_bits_of_positions(tmp_path):
    start = 2**34
    with (tmp_path / "sparse").open("wb") as stream:
        stream.seek(4 * start)
        stream.write(TEXT.ids.data)
    ids = np.frombuffer(map_file(tmp_path / "sparse"), np.int32)
    long = TokenText(RESERVED, ids, np.append(0, TEXT.offsets + start))
    packing = Packing(len(TEXT.vocabulary), 4)
    assert np.array_equal(TextWindows(long, packing)[start + 1 :], TextWindows(TEXT, packing)[:])
