import math

import numpy as np
import pytest

from corpora.support.errors import InputError
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.models.model import load_model
from lm_builder.pipeline.run import run
from lm_builder.recognition.rescoring.nbest import rescore_nbest
from lm_builder.recognition.transcripts.utterances import read_references
from segmentation.units.marking import STYLES, Marking


@pytest.fixture(scope="module")
def model(model_path):
    return load_model(model_path)


def best(reranked):
    return {name: " ".join(listed[0].words) for name, listed in reranked.items()}


@pytest.mark.parametrize("style", STYLES)
def test_lists_in_any_marking_are_ranked_by_the_weighted_sum(style, model, write):
    marking = Marking(style)
    marked = [
        " ".join(marking.sentence([marking.mark(["a"]), marking.mark(morphs)]))
        for morphs in (["ko", "rt"], ["ke", "rt"])
    ]
    files = (
        write("nbest", f"u-1 {marked[0]}\nu-2 {marked[1]}\n"),
        write("c", "u-2 -97.0\nu-1 -100\n"),
    )
    in_memory = {"u": marked}, {"u": np.array([-100, -97.0])}
    worse, better = model.score(["a kort", "a kert"]).log10_probability
    tie = 3 / (math.log(10) * (better - worse))
    for nbest, costs in (files, in_memory):
        for weight, words in ((0.99 * tie, "a kort"), (1.01 * tie, "a kert")):
            found = rescore_nbest(
                model, nbest, marking=marking, acoustic_costs=costs, lm_weight=weight
            )
            assert best(found) == {"u": words}


def test_a_letter_bonus_counts_letters_and_stays_fixed_in_tuning(model_path, messages):
    model, nbest = load_model(model_path), {name: ["a h áz", "a házak"] for name in "xyz"}
    options = {"acoustic_costs": {name: [0, 10] for name in nbest}, "lm_weight": 0}
    assert best(rescore_nbest(model, nbest, letter_bonus=4.9, **options))["z"] == "a h áz"
    assert best(rescore_nbest(model, nbest, letter_bonus=5.1, **options))["z"] == "a házak"
    options |= {"insertion_penalty": 0, "dev_reference": {"x": "a házak", "y": "a házak"}}
    assert best(rescore_nbest(model, nbest, letter_bonus=9, **options))["z"] == "a házak"
    assert "--letter-bonus 9" in messages()


def test_a_bare_model_scores_the_units_as_they_are(make_model):
    nbest, options = {"u": ["a ház ban", "a ház +ban"]}, {"lm_weight": 1, "first_pass_weight": 0}
    found = rescore_nbest(make_model(), nbest, marking=Marking(), **options)
    assert best(found) == {"u": "a házban"}
    with pytest.raises(InputError, match="lacks 67% of these tokens"):
        rescore_nbest(make_model(), {"u": ["a házakban laknak"] * 9}, **options)


def test_weights_tuned_on_dev_serve_the_other_utterances(cli, model_path, write):
    nbest = write(
        "nbest", "".join(f"{name}-1 a kort\n{name}-2 a kert\n{name}-3\n" for name in "xyz")
    )
    costs = write("costs", "".join(f"{name}-1 0\n{name}-2 50\n{name}-3 900\n" for name in "xyz"))
    command = ("rescore", model_path, nbest, "--ac-cost", costs)
    assert "z-1 a kort\nz-2 a kert\nz-3\n" in cli(*command, "--lm-weight", 0.5, "--lists").stdout
    tuned = cli(*command, "--dev-reference", write("dev", "x A kert.\ny a kert\n"))
    assert tuned.stdout == "x a kert\ny a kert\nz a kert\n"
    assert "Best on 2 dev utterances: --lm-weight" in tuned.stderr


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"acoustic_costs": ["u-1 1"]}, "no cost for 'u-2'"),
        ({"acoustic_costs": ["u-1 1", "u-2 1,5"]}, "line 2"),
        ({"acoustic_costs": {"u": [1, 2]}, "lm_weight": None}, "--dev-reference, or give"),
        ({}, "no regard to the audio"),
        ({"dev_reference": {"u": "c"}, "lm_weight": None}, "too few"),
        ({"first_pass_weight": 1, "output_format": "ctm"}, "text or nbest"),
    ],
)
def test_what_would_give_a_wrong_ranking_is_refused(options, cause, model):
    with pytest.raises(InputError, match=cause):
        rescore_nbest(model, {"u": ["a", "b"]}, **{"lm_weight": 1} | options)


def test_no_input_is_overwritten(model, write):
    costs = write("costs", "u-1 1\n")
    with pytest.raises(InputError, match="also an input"):
        rescore_nbest(model, {"u": ["a"]}, acoustic_costs=costs, lm_weight=1, output=costs)


def test_a_weak_model_does_no_harm_to_real_lists(data, tmp_path):
    recipe = {
        "corpus": {"train": str(data / "text/fi-tdt/dev.txt.xz")},
        "segmenters": [{"type": "char"}],
        "models": [{"type": "ngram", "order": 5}],
    }
    model, lists = load_model(tmp_path / run(recipe, tmp_path).rows[0].path), data / "asr/fi-nbest"
    options = {"marking": Marking("both"), "acoustic_costs": lists / "ac_cost.txt.xz"}
    with pytest.raises(InputError, match="--dev-reference"):
        rescore_nbest(model, lists / "nbest.txt.xz", **options)
    references = read_references(lists / "text.xz", Marking("both"))
    names = list(references)
    dev, test = {name: references[name] for name in names[::6]}, set(names) - set(names[::6])
    found = rescore_nbest(model, lists / "nbest.txt.xz", dev_reference=dev, **options)
    truth = [references[name] for name in test]
    first = [dict(found[name])[f"{name}-1"] for name in test]
    rescored = [found[name][0].words for name in test]
    assert word_errors(truth, rescored).sum() <= word_errors(truth, first).sum()
