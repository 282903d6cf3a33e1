import random

import pytest

from corpora.reading.demo.texts import DEMO_TEXTS
from corpora.tokens import TokenText
from lm_builder import InputError, run
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.estimate.sources import mix_sources
from lm_builder.pipeline.plan import plan_recipe
from lm_builder.pipeline.recipe.loading import load_recipe
from lm_builder.text.messages import describe_preparation


@pytest.fixture
def prepared(hungarian, tmp_path):
    """Runs the corpus step alone, on the demo's dev and test."""

    def prepare(**corpus):
        held = {part: str(hungarian / f"{part}.txt") for part in ("dev", "test")}
        recipe = {"corpus": {**held, "language": "hu", **corpus}, "segmenters": {"type": "char"}}
        step = plan_recipe(load_recipe(recipe), tmp_path / "cache").corpus
        step.folder.mkdir(parents=True)
        step.compute(step.folder)
        return step.splits(), step.summary()

    return prepare


@pytest.fixture
def write(tmp_path):
    def write(name, lines):
        (tmp_path / name).write_text("".join(f"{line}\n" for line in lines), encoding="utf-8")
        return str(tmp_path / name)

    return write


@pytest.fixture(scope="module")
def lines(hungarian):
    return (hungarian / "train.txt").read_text(encoding="utf-8").splitlines()


def test_the_same_text_three_times_gives_the_same_model(recipe_for, lines, write, tmp_path):
    def perplexity(name, text, **corpus):
        recipe = recipe_for({"type": "word"}, corpus={"train": write(name, text), **corpus})
        return run(recipe, tmp_path / f"{name}-run").rows[0].test.word_perplexity

    once = perplexity("once", lines)
    assert perplexity("thrice", lines * 3) == pytest.approx(once)
    assert perplexity("kept", lines * 3, keep_repeats=True) > 1.05 * once


def test_shuffled_copies_go_and_frequent_short_sentences_keep_their_weight(prepared, lines, write):
    once = [*lines, *["Igen."] * 300, *["Nem tudom."] * 100]
    thrice = random.Random(0).sample(once * 3, 3 * len(once))
    plain, summary = prepared(train=write("once", once))
    assert len(plain.train) == len(once) and summary["repeats"] == {}
    splits, summary = prepared(train=write("thrice", thrice))
    assert sorted(splits.train) == sorted(plain.train)
    assert summary["repeats"] == {"train": 2 * len(plain.train.ids)}
    assert "copy other passages" in describe_preparation(summary)[0]


def test_one_document_in_several_copies_counts_once(prepared, lines, write):
    splits, _ = prepared(train=write("train", lines + lines[100:400] * 4))
    assert len(lines) - 10 < len(splits.train) < len(lines) + 10


def test_repeats_stay_where_dev_has_them_too(prepared, lines, write):
    command = ["kapcsold fel a lámpát a nappaliban"]
    splits, _ = prepared(train=write("train", lines + command * 500), dev=write("dev", command))
    assert len(splits.train) == len(lines) + 500


def test_cleaning_is_counted_and_its_gaps_are_not_measured(recipe_for, lines, write, tmp_path):
    raw = ["<p>A 3. ház &lt;3 R2-D2 háza.</p>", "Jó a 2 ház."]
    corpus = {"train": write("train", lines + raw), "test": write("test", raw), "clean": True}
    results = run(recipe_for(corpus=corpus), tmp_path / "run")
    assert results.corpus["cleaning"]["train"]["causes"]["unsure_number"]["words"] == 1
    test = results.rows[0].test
    assert (test.sentences, test.words, test.gaps, test.oov_rate) == (2, 9, 1, 0)
    assert results.corpus["test"]["words"] == test.words


def test_cleaning_takes_abbreviations_and_the_alphabet(prepared, write):
    text = write("text", ["Ab u. áb.", "Ba 東 ab."])
    splits, _ = prepared(
        **dict.fromkeys(("train", "dev", "test"), text),
        alphabet=write("tokens", ["<blk>", "|", "a", "b"]),
        clean={"abbreviations": write("short", ["u.\tbaba"])},
    )
    assert list(splits.train) == [["ab", "baba", "ab"], ["ba", "<unk>", "ab"]]


@pytest.mark.parametrize("keep", ["auto", 0.7])
def test_a_source_keeps_what_is_like_the_first(prepared, lines, write, keep):
    zulu = DEMO_TEXTS["demo-zu"].read_text(encoding="utf-8").splitlines()
    far = {"name": "far", "train": write("far", zulu + lines[1::2]), "keep": keep, "weight": 0.25}
    splits, summary = prepared(sources=[{"name": "near", "train": write("near", lines[::2])}, far])
    kept = splits.sources["far"]
    assert summary["selection"] == {"far": 0.7}
    assert sum(any(word.startswith(("uku", "ngi")) for word in words) for words in kept) < 5
    assert splits.source_weights == {"far": 0.25}


@pytest.mark.parametrize(
    ("weights", "shares"), [({"a": 0.2}, [0.2, 0.8]), ({"a": 3, "b": 1}, [0.75, 0.25])]
)
def test_given_weights_set_the_mixture(weights, shares):
    vocabulary = ["<unk>", "<s>", "</s>", "a", "b"]
    texts = {name: TokenText.from_sentences([[name] * 9] * 5, vocabulary) for name in "ab"}
    models = {name: estimate(text, 1) for name, text in texts.items()}
    mixed = mix_sources(models, texts["a"], source_weights=weights)
    parts = [10 ** model.log10_probabilities(texts["a"])[0] for model in models.values()]
    expected = shares[0] * parts[0] + shares[1] * parts[1]
    assert 10 ** mixed.log10_probabilities(texts["a"])[0] == pytest.approx(expected, rel=1e-4)


@pytest.mark.parametrize(
    ("first", "message"),
    [({"weight": 1}, "leave nothing"), ({"keep": 0.5}, "in-domain text first")],
)
def test_weights_and_shares_that_cannot_hold_are_refused(first, message):
    sources = [{"name": "a", "train": "demo", **first}, {"name": "b", "train": "demo-zu"}]
    with pytest.raises(InputError, match=message):
        load_recipe({"corpus": {"sources": sources}, "segmenters": {"type": "char"}})
