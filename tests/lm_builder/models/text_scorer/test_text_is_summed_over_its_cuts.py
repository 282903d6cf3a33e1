import math
import random
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest

from lm_builder import InputError, Marking, Model, TextScorer, load_model, prune, run
from segmentation.units.marking import STYLES
from tests.lm_builder.models.text_scorer import summed_cuts

MORPHS = ["a", "b", "ő", "ab", "bő", "aba", "őa", "bb", "abő"]


def random_sentences(seed, morphs=MORPHS, number=200):
    choose = random.Random(seed)
    return [
        " ".join(
            "-".join(choose.choices(morphs, k=choose.randint(1, 3)))
            for _ in range(choose.randint(1, 3))
        )
        for _ in range(number)
    ]


TEXTS = ["", *(line.replace("-", "") for line in random_sentences(1, ["a", "b", "ő", "ab"], 25))]


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("order", "size"), [(1, None), (2, None), (5, None), (5, 150)])
def test_the_score_is_the_sum_over_cuts(make_model, style, order, size):
    model = make_model(style, [*random_sentences(0), "-a-b"], order)
    model = Model(prune(model.language_model, size), model.marking)
    expected = [summed_cuts.log_probability(model, text) for text in TEXTS]
    np.testing.assert_allclose(TextScorer(model).score(TEXTS), expected, atol=1e-9)


@pytest.mark.parametrize("style", STYLES)
def test_any_pieces_of_bytes_add_up_to_the_same(make_model, style):
    scorer, choose = TextScorer(make_model(style, random_sentences(0))), random.Random(0)
    for text in [*TEXTS, "ab xőy a"]:
        state, total, rest = scorer.start(), 0.0, f" {text.replace(' ', '  ')}".encode()
        while rest:
            size = choose.randint(1, 4)
            score, state, _ = scorer.advance(state, rest[:size])
            total, rest = total + score, rest[size:]
        assert total + scorer.end(state) == pytest.approx(scorer.score([text])[0], abs=1e-9)


def test_the_next_letters_share_all_of_a_prefixs_probability(make_model):
    # Under `left` marking every sequence of units is legal once a word has begun.
    morphs = [a + b + c for a in "abc" for b in ("", *"abc") for c in ("", *"abc")]
    scorer = TextScorer(make_model("left", random_sentences(0, morphs, 2000), 3))
    unknown_at_most = 10 ** scorer.ngram.levels[0].log10_probability[0]
    for prefix in ("a", "ab ca", "c bb abc"):
        state = scorer.advance(scorer.start(), prefix).state
        total = sum(math.exp(scorer.advance(state, letter).log_probability) for letter in "abc ")
        assert 1 - unknown_at_most - 1e-6 < total < 1 + 1e-6


def test_back_off_is_not_taken_past_a_listed_ngram(write):
    arpa = (
        "\\data\\\nngram 1=5\nngram 2=1\n\n\\1-grams:\n-9\t<unk>\n-99\t<s>\t0\n-0.5\t</s>\n"
        "-0.5\tkor\n-0.5\tkar\n\n\\2-grams:\n-6\t<s> kor\n\n\\end\\\n"
    )
    model = load_model(write("lm.arpa", arpa))
    expected = math.log(10) * model.score(["kor", "kar"]).log10_probability
    assert expected[0] == pytest.approx(-6.5 * math.log(10))
    np.testing.assert_allclose(TextScorer(model).score(["kor", "kar"]), expected)


def test_what_the_units_cannot_spell_is_counted_and_the_next_word_is_scored(make_model):
    scorer = TextScorer(make_model())
    lost = scorer.advance(scorer.start(), "a háxé ")
    assert lost.unspelled == 3
    assert math.isfinite(lost.log_probability)
    assert scorer.advance(lost.state, "ház ").unspelled == 0


def test_a_word_model_joins_no_words_under_tags(recipe_for, tmp_path):
    recipe = recipe_for({"type": "word"}, marking=["tag"])
    model = load_model(tmp_path / run(recipe, tmp_path).rows[0].path)
    scorer = TextScorer(model)
    assert scorer.ngram is model.language_model
    assert scorer.advance(scorer.start(), "az egy ").unspelled == 0
    assert scorer.advance(scorer.start(), "azegy ").unspelled > 0


def test_threads_share_a_scorer(make_model):
    scorer = TextScorer(make_model("tag", random_sentences(0), 4))
    with ThreadPoolExecutor(4) as pool:
        found = list(pool.map(scorer.score, [TEXTS * 20] * 8))
    assert all(np.array_equal(scores, found[0]) for scores in found)


def test_a_wrong_marking_and_a_foreign_state_are_refused(make_model):
    with pytest.raises(InputError, match="make no words"):
        TextScorer(Model(make_model("left").language_model, Marking("tag")))
    with pytest.raises(ValueError, match="not one of"):
        TextScorer(make_model()).advance(b"\x7f" * 32, "a")
