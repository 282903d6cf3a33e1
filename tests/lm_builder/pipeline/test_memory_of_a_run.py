"""What a run asks for is enough, and dev and test texts of any length stay within it."""

import random
import re
import tracemalloc

import numpy as np
import pytest

from corpora.reading.text_parts import distinct_chunks
from lm_builder import InputError, load_model, run


def test_the_first_refusal_names_enough_for_all_steps(recipe_for, tmp_path, monkeypatch):
    monkeypatch.setattr("lm_builder.pipeline.steps.segmenter_steps._BYTES_A_PLANNED_MORPH", 1 << 21)
    monkeypatch.setattr("segmentation.segmenter.SegmenterSettings.bytes_a_word_type", 50_000)
    recipe = recipe_for({"type": "sentencepiece", "vocab_size": 300}, memory="280M")
    with pytest.raises(InputError, match="marking the words") as refusal:
        run(recipe, tmp_path)
    assert not list(tmp_path.glob("cache/segmenter-*"))
    needed = re.search(r"needs (\d+M)", str(refusal.value))[1]
    assert run(recipe | {"memory": needed}, tmp_path).failures == {}


@pytest.mark.parametrize("part", ["dev", "test"])
def test_a_long_held_out_text_is_scored_in_blocks(
    recipe_for, hungarian, tmp_path, monkeypatch, part
):
    long = tmp_path / "long.txt"
    long.write_text((hungarian / "train.txt").read_text(encoding="utf-8") * 8, encoding="utf-8")
    recipe = recipe_for({"type": "char"}, marking="tag")
    run(recipe, tmp_path / "compiled")
    recipe["corpus"][part] = str(long)

    def row_and_peak(out):
        # The second model finds all earlier steps cached.
        run(recipe | {"models": {"type": "ngram", "order": 1}}, out)
        tracemalloc.start()
        try:
            return run(recipe, out).rows[0], tracemalloc.get_traced_memory()[1]
        finally:
            tracemalloc.stop()

    _, at_once = row_and_peak(tmp_path / "whole")
    monkeypatch.setattr("lm_builder.models.open_vocabulary.BLOCK_UNITS", 30_000)
    monkeypatch.setattr("lm_builder.pipeline.steps.model_steps._TUNING_UNITS", 30_000)
    row, peak = row_and_peak(tmp_path / "blocks")
    assert peak < at_once / 2
    monkeypatch.undo()
    measured = load_model(tmp_path / "blocks" / row.path).evaluate(long)
    assert getattr(row, part).words == measured.words
    assert getattr(row, part).word_perplexity == pytest.approx(measured.word_perplexity)


def zipf_words():
    return np.random.default_rng(0).zipf(1.25, 1_000_000).tolist()


def ending_in_a_word_list():
    return [*random.Random(0).choices(range(1000), k=800_000), *range(10**6, 10**6 + 200_000)]


@pytest.mark.parametrize("words", [zipf_words, ending_in_a_word_list, lambda: range(1_000_000)])
def test_the_distinct_words_of_a_part_are_guessed_from_a_sample(tmp_path, words):
    (tmp_path / "part").write_text(" ".join(f"w{word}" for word in words()))
    assert 0.9 < distinct_chunks(tmp_path / "part") / len(set(words())) < 1.4
