from collections import Counter

import numpy as np
import pytest

from lm_builder import InputError, load_model, mix_ngrams, prune_ngram, train_ngram, train_segmenter

LINES = ["A házakban lakunk.", "a kertekben ház áll", "a házban kert van"] * 3
GOLD = {"házban": ["ház", "ban"], "kertben": ["kert", "ben"], "házak": ["ház", "ak"]}


def test_a_segmenter_learns_the_same_from_a_file_lines_or_counts(tmp_path):
    (tmp_path / "text").write_text("\n".join(LINES), encoding="utf-8")
    expected = train_segmenter("word", tmp_path / "text").inventory
    for given in (LINES, np.array(LINES), Counter(" ".join(LINES).split()), tmp_path):
        assert train_segmenter("word", given).inventory == expected


def test_gold_morphs_may_be_a_dict():
    assert train_segmenter("crf", GOLD).morphs("házban") == [["ház", "ban"]]


@pytest.mark.parametrize(
    ("given", "message"),
    [({"ház": 1.5}, "not a count"), ([], "is empty"), (None, "learns from a text")],
)
def test_data_in_memory_is_checked(given, message):
    with pytest.raises(InputError, match=message):
        train_segmenter("char", given)


def test_saving_spares_the_text_that_was_trained_on(tmp_path):
    train_segmenter("char", LINES, output=tmp_path)
    (tmp_path / "inventory.tsv").write_text("my text\n")
    with pytest.raises(InputError, match="holds an input"):
        train_segmenter("char", tmp_path / "inventory.tsv").save(tmp_path)


def test_models_are_pruned_and_mixed_in_memory_as_from_files(tmp_path):
    texts = {"a.arpa": LINES[:2], "b.arpa": LINES[1:]}
    paths = [tmp_path / name for name in texts]
    models = [train_ngram(texts[path.name], path, order=3) for path in paths]
    results = [
        prune_ngram(mix_ngrams(given, dev=LINES), max_ngrams=20).levels[1].log10_probability
        for given in (models, paths)
    ]
    assert len(results[0]) > 0
    assert results[0] == pytest.approx(results[1], abs=1e-4)


@pytest.mark.parametrize("with_segmenter", [False, True])
def test_a_model_is_measured_on_lines_as_on_their_file(tmp_path, with_segmenter):
    train_ngram(LINES, tmp_path / "lm.arpa", order=2)
    train_segmenter("word", LINES, output=tmp_path / "words")
    model = load_model(
        tmp_path / "lm.arpa", segmenter=tmp_path / "words" if with_segmenter else None
    )
    (tmp_path / "text").write_text("\n".join(LINES), encoding="utf-8")
    expected = model.evaluate(tmp_path / "text")
    assert (expected.sentences, expected.words) == (9, 33)
    for given in (["", *LINES], np.array(LINES), (line.split() for line in LINES)):
        assert model.evaluate(given) == expected
    with pytest.raises(InputError, match="line 2: expected a string"):
        model.evaluate(["a ház", 5])
