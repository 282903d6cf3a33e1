"""Texts with more word types than a method learns from, at a small scale."""

import pytest
from sentencepiece import SentencePieceProcessor, SentencePieceTrainer

from corpora import word_list
from corpora.reserved import RESERVED, UNKNOWN
from corpora.support.memory.limit import TooLittleMemoryError, limited_to
from corpora.tokens import TokenText
from lm_builder import Marking, Tokenizer, train_segmenter
from lm_builder.pipeline.engine.cache import ensure_cached
from lm_builder.pipeline.plan import plan_recipe, steps_for
from lm_builder.pipeline.recipe.loading import load_recipe
from lm_builder.pipeline.steps import segmenter_steps
from segmentation import segmenter
from segmentation.methods import sentencepiece_training
from segmentation.methods.supervised.crf import CrfSettings
from segmentation.methods.word import WordSettings
from segmentation.units.marking import STYLES
from segmentation.word_types import WordTypes

GOLD = "házban\tház @@ban\nkertben\tkert @@ben\nházak\tház @@ak\nkertek\tkert @@ek\nház\tház\n"


@pytest.fixture
def small_limits(monkeypatch):
    monkeypatch.setattr(segmenter, "LEARNED_WORD_TYPES", 300)
    monkeypatch.setattr(segmenter_steps, "_SHARD_WORDS", 500)
    monkeypatch.setattr(word_list, "_BLOCK_WORDS", 200)


def units_steps(recipe, cache):
    steps = [row.model.units for row in plan_recipe(load_recipe(recipe), cache).rows]
    for step in steps_for(steps):
        ensure_cached(step)
    return steps


@pytest.mark.parametrize(
    "settings",
    [{"type": "morfessor"}, {"type": "sentencepiece", "vocab_size": 200}, {"type": "word"}],
    ids=lambda settings: settings["type"],
)
def test_words_that_were_not_learned_from_are_spelled_as_by_a_standalone_segmenter(
    small_limits, recipe_for, hungarian, tmp_path, settings
):
    recipe = recipe_for(settings, marking=list(STYLES), corpus={"keep_repeats": True})
    alone = train_segmenter(
        settings["type"], hungarian / "train.txt", "hu", **dict(list(settings.items())[1:])
    )
    for step in units_steps(recipe, tmp_path):
        train = step.segmenter.corpus.splits().train
        words = list(train.type_counts())
        assert len(words) > 1000
        assert step.tokenizer().segmenter.inventory == alone.inventory
        table = list(step.word_units().table)
        assert len(table) == len(train.vocabulary)
        marked = [" ".join(units) for units in table[len(RESERVED) :][: len(words)]]
        assert marked == Tokenizer(alone, step.marking).mark_words(words)
        assert [step.marking.rejoin(units) for units in marked] == words


def test_a_method_without_a_size_of_its_own_trains_once_for_all_sizes(
    small_limits, recipe_for, hungarian, tmp_path, monkeypatch
):
    (tmp_path / "gold.tsv").write_text(GOLD, encoding="utf-8")
    trainings, train = [], CrfSettings.train
    monkeypatch.setattr(CrfSettings, "train", lambda *given: trainings.append(1) or train(*given))
    crf = {"type": "crf", "annotations": str(tmp_path / "gold.tsv"), "vocab_size": [60, 200]}
    steps = units_steps(recipe_for(crf, corpus={"keep_repeats": True}), tmp_path / "cache")
    assert len(trainings) == 1
    for step, size in zip(steps, crf["vocab_size"], strict=True):
        found = step.tokenizer().segmenter
        alone = train_segmenter(
            "crf", hungarian / "train.txt", "hu", annotations=crf["annotations"], vocab_size=size
        )
        assert (found.inventory, found.settings.vocab_size) == (alone.inventory, size)
        assert len(found.inventory.morphs) <= size
        words = list(step.segmenter.corpus.splits().train.type_counts())
        table = list(step.word_units().table)[len(RESERVED) :][: len(words)]
        assert list(map(" ".join, table)) == Tokenizer(alone, Marking()).mark_words(words)


@pytest.mark.parametrize("model", ["bpe", "unigram"])
def test_the_sizes_of_sentencepiece_share_their_merges_and_are_as_if_trained_alone(
    recipe_for, hungarian, tmp_path, monkeypatch, model
):
    monkeypatch.setattr(sentencepiece_training, "_LEAST_WORDS_FOR_MERGES", 0)
    monkeypatch.setattr(sentencepiece_training, "_LEAST_WORDS_A_PIECE", 0)
    calls, train = [], SentencePieceTrainer.train
    monkeypatch.setattr(
        SentencePieceTrainer, "train", lambda **given: calls.append(given) or train(**given)
    )
    pieces = {"type": "sentencepiece", "model": model, "vocab_size": [100, 300]}
    steps = units_steps(recipe_for(pieces, corpus={"keep_repeats": True}), tmp_path / "cache")
    from_merges = ["seed_sentencepieces_file" in call for call in calls]
    assert from_merges == ([False] if model == "bpe" else [False, True, True])
    for step, size in zip(steps, pieces["vocab_size"], strict=True):
        alone = tmp_path / str(size)
        text = hungarian / "train.txt"
        train_segmenter("sentencepiece", text, "hu", model=model, vocab_size=size, output=alone)
        stored = (step.segmenter.segmenter_folder / "sentencepiece.model").read_bytes()
        assert stored == (alone / "sentencepiece.model").read_bytes()
        assert len(SentencePieceProcessor(model_proto=stored)) == size


def test_a_word_list_that_cannot_fit_is_refused_and_a_bounded_one_is_not(monkeypatch):
    monkeypatch.setattr(segmenter, "LEARNED_WORD_TYPES", 100)
    monkeypatch.setattr(WordSettings, "bytes_a_word_type", 1 << 20)
    counts = {f"w{number}": 1 for number in range(1000)}
    with limited_to("500M"):
        with pytest.raises(TooLittleMemoryError, match=r"1,000 distinct words.*`vocab_size`"):
            WordSettings().words_to_learn(WordTypes.of_counts(counts), None)
        kept, _ = WordSettings(vocab_size=150).words_to_learn(WordTypes.of_counts(counts), None)
    assert len(kept) == 150


def test_the_sample_for_spelling_ignores_counts_and_words_outside_the_training_text():
    words = [f"w{number}" for number in range(6)]
    text = TokenText.from_sentences([[*words, "w1", UNKNOWN]], [*RESERVED, *words, "unseen"])
    assert list(WordTypes.of_text(text).sample(3)) == ["w0", "w2", "w4"]


def test_ties_among_the_commonest_words_come_from_all_over_the_text():
    counts = {f"{number:03}": 1 for number in range(1000)} | {"77": 5, "998": 2}
    kept = WordTypes.of_counts(counts).commonest(102)
    assert (len(kept), kept["77"], kept["998"]) == (102, 5, 2)
    assert 48 <= sum(word < "500" for word in kept) <= 52


def test_a_rare_character_of_the_training_text_brings_a_word_with_it():
    vocabulary = [*RESERVED, "a", "b", "aq", "qb", "ab", "ü"]
    text = TokenText.from_sentences([["a", "a", "b", "b", "aq", "qb", "ab", UNKNOWN]], vocabulary)
    assert WordTypes.of_text(text).commonest(2) == {"a": 2, "b": 2, "aq": 1}
