"""The oracle goes through every path of a small lattice, and scores it as a sentence."""

import math
import random
from itertools import product

import pytest

from corpora.support.errors import InputError
from lm_builder.models.model import load_model
from lm_builder.recognition.rescoring import expansion
from lm_builder.recognition.rescoring.lattice_scorer import Pruning
from lm_builder.recognition.rescoring.lattices import rescore_lattices
from segmentation.units.marking import STYLES, Marking

WORDS = ["a", "ház", "Házak", "kert", "áll", "lakik", "xyz", "<unk>", "<sil>", "<eps>", "a,bank"]
MORPHS = ["a", "ház", "ak", "kert", "ben", "lak", "ik"]
WEIGHTS = {
    "lm_weight": 1.5,
    "insertion_penalty": 0.7,
    "first_pass_weight": 0.4,
    "letter_bonus": 1.1,
}
TINY = {"embedding": 16, "width": 32, "layers": 2, "epochs": 1}


def random_lattice(seed, symbols, states=7):
    """Arcs of source, target, symbol, graph cost and acoustic cost. The last two states end."""
    draw = random.Random(seed)
    return [
        (state, min(state + step, states), draw.choice(symbols), draw.random(), 9 * draw.random())
        for state in range(states)
        for step in (1, 1, 2)
    ]


def archive(lattices):
    for name, arcs in lattices.items():
        yield name
        yield from (
            f"{a} {b} {symbol} {graph},{acoustic}," for a, b, symbol, graph, acoustic in arcs
        )
        yield from (f"{arcs[-1][1] - 1} 1,2,", f"{arcs[-1][1]}", "")


def all_paths(arcs, state=0):
    if state >= arcs[-1][1] - 1:
        yield (), 0 if state == arcs[-1][1] else 2 + WEIGHTS["first_pass_weight"]
    for source, target, symbol, graph, acoustic in arcs:
        if source == state:
            for symbols, cost in all_paths(arcs, target):
                said = symbols if symbol in ("<eps>", "<sil>") else (symbol, *symbols)
                yield said, cost + acoustic + WEIGHTS["first_pass_weight"] * graph


def ranked(model, arcs, marking=None):
    paths = list(all_paths(arcs))
    words = [marking.rejoin_units(path).words if marking else list(path) for path, _ in paths]
    scored = words if model.tokenizer else [path for path, _ in paths]
    scores = model.score([" ".join(tokens) for tokens in scored]).log10_probability
    costs = [
        cost
        - WEIGHTS["lm_weight"] * math.log(10) * score
        + WEIGHTS["insertion_penalty"] * len(said)
        - WEIGHTS["letter_bonus"] * len("".join(said))
        for (_, cost), said, score in zip(paths, words, scores, strict=True)
    ]
    return list(dict.fromkeys(" ".join(said) for _, said in sorted(zip(costs, words, strict=True))))


def texts(lists):
    return {name: [" ".join(entry.words) for entry in listed] for name, listed in lists.items()}


def check(model, symbols, marking=None, **options):
    lattices = {f"u{seed}": random_lattice(seed, symbols, 3 + seed) for seed in range(4)}
    found = rescore_lattices(
        model, archive(lattices), marking=marking, nbest=30, **WEIGHTS, **options
    )
    assert texts(found) == {
        name: ranked(model, arcs, marking)[:30] for name, arcs in lattices.items()
    }


def units_of(marking):
    places = product(MORPHS, (True, False), (True, False))
    tags = ["<w>"] * 4 if marking.style == "tag" else ["▁"] * (marking.style == "sentencepiece")
    return [*dict.fromkeys(marking.unit(*place) for place in places), *tags, "<eps>", "<unk>"]


@pytest.mark.parametrize(("segmenter", "style"), [*product(["char"], STYLES), ("word", "left")])
def test_word_lattices_are_ranked_as_their_sentences_are(segmenter, style, train):
    check(load_model(train(segmenter, style)), WORDS)


@pytest.mark.parametrize("style", STYLES)
def test_a_models_own_units_are_scored_as_they_stand(style, make_model):
    check(make_model(style, order=4), units_of(Marking(style)), Marking(style))


@pytest.mark.parametrize("style", STYLES)
def test_other_units_are_rejoined_and_cut_anew(style, model_path):
    check(load_model(model_path), units_of(Marking(style)), Marking(style))


def test_a_kenlm_binary_is_exact_too(make_model, tmp_path):
    pytest.importorskip("kenlm")
    from lm_builder.export.targets import export_model

    export_model(make_model(), "kenlm", tmp_path / "out")
    check(load_model(tmp_path / "out/lm.bin", Marking()), units_of(Marking()), Marking())


@pytest.mark.parametrize(
    "settings",
    [
        {"type": "lstm", **TINY},
        {"type": "transformer", "context": 6, **TINY},
        {"type": "interpolate", "neural": TINY, "weight": 0.5},
    ],
    ids=lambda settings: settings["type"],
)
def test_a_network_is_exact_without_limits_and_finds_the_best_path_with_them(settings, train):
    model = load_model(train(marking="tag", **settings))
    check(model, WORDS, pruning=Pruning(math.inf, 10**6, 1000))
    lattices = {f"u{seed}": random_lattice(seed, WORDS) for seed in range(8)}
    found = rescore_lattices(model, archive(lattices), **WEIGHTS)
    assert texts(found) == {name: ranked(model, arcs)[:1] for name, arcs in lattices.items()}
    narrow = rescore_lattices(
        model, archive(lattices), nbest=9, pruning=Pruning(width=1), **WEIGHTS
    )
    assert all(1 <= len(listed) < 9 for listed in narrow.values())


@pytest.mark.parametrize("output_format", ["kaldi", "slf"])
def test_written_lattices_hold_the_new_costs(output_format, model_path, tmp_path):
    model, out = load_model(model_path), tmp_path / "out"
    lines = list(
        archive({"a/1": random_lattice(1, units_of(Marking())), "b": random_lattice(2, MORPHS)})
    )
    found = rescore_lattices(
        model, lines, nbest=9, output=out, output_format=output_format, **WEIGHTS
    )
    again = rescore_lattices(model, out, nbest=9, lm_weight=0, first_pass_weight=1.5)
    assert again == found


def test_ctm_gives_each_words_time_and_posterior(cli, model_path, write):
    lattice = "u\n0 1 0 0,0,1_1\n1 2 1 0,0,2_2\n2 3 2 0,0,3\n3 4 3 0,0,4_4\n3 4 4 0,1,5_5\n4\n"
    words = write("words.txt", "<eps> 0\na 1\nház 2\n+ak 3\n+ban 4\n")
    options = ("--format", "lattice", "--words", words, "--lm-weight", 0, "--output-format", "ctm")
    done = cli("rescore", model_path, "-", *options, "--frame-shift", 0.03, stdin=lattice)
    certainty = 1 / (1 + math.exp(-1))
    assert done.stdout == f"u 1 0.060 0.060 a 1.000\nu 1 0.120 0.090 házak {certainty:.3f}\n"


@pytest.mark.parametrize("scale", [0.1, 1, 30])
def test_tuning_finds_the_weight_at_any_acoustic_scale(scale, model_path):
    """The audio slightly prefers a misspelling, and clearly prefers the longer noun."""
    arcs = [("a", 0, 0), ("kertben", 1, 0), ("ház", 1, 30), ("áll", 2, 4), ("all", 2, 0)]
    lines = [f"{at} {at + 1} {word} 0,{scale * cost}," for word, at, cost in arcs]
    lattices = [line for name in "wxyz" for line in (name, *lines, "3", "")]
    dev = dict.fromkeys("wx", "a kertben áll")
    found = rescore_lattices(load_model(model_path), lattices, dev_reference=dev)
    assert texts(found) == {name: ["a kertben áll"] for name in "wxyz"}


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"lm_weight": None}, "--dev-reference"),
        ({"output_format": "ctm"}, "lattice-align-words"),
        ({"output_format": "fst"}, "choose from"),
        ({"nbest": 0}, "from 1"),
    ],
)
def test_bad_requests_are_refused(options, cause, model_path):
    with pytest.raises(InputError, match=cause):
        rescore_lattices(load_model(model_path), ["u", "0 1 a", "1"], **{"lm_weight": 1} | options)


def test_a_morph_arpa_refuses_a_word_lattice(make_model):
    lattice = archive({"u": random_lattice(0, ["házakban", "laknak", "a"])})
    with pytest.raises(InputError, match="--segmenter"):
        rescore_lattices(make_model(), lattice, lm_weight=1)


def test_nothing_is_written_over_or_left_half_written(model_path, write, tmp_path, monkeypatch):
    model, path = (
        load_model(model_path),
        write("in", "\n".join(archive({"u": random_lattice(0, WORDS)}))),
    )
    with pytest.raises(InputError, match="also an input"):
        rescore_lattices(model, path, lm_weight=1, output=path)
    monkeypatch.setattr(expansion, "MAX_ARCS", 20)
    with pytest.raises(InputError, match="lattice-prune"):
        rescore_lattices(model, path, lm_weight=1, output=tmp_path / "out", output_format="kaldi")
    assert list(tmp_path.iterdir()) == [path]
