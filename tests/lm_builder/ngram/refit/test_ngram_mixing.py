import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.errors import InputError
from corpora.tokens import TokenText
from lm_builder.models.mixture_weights import mixture_weights
from lm_builder.models.refitting import mix_ngrams
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.refit.mix import fit_weights, mix
from lm_builder.pipeline.run import run
from segmentation.units.marking import STYLES, Marking
from segmentation.units.telling import infer_marking
from tests.lm_builder.ngram import plain_ngrams as plain
from tests.lm_builder.ngram.sound_models import assert_sound, corpora_of, entries_of

WORDS = [["ház", "ak", "ban"], ["kert", "ben"], ["a"], ["c++"]]


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    return tmp_path_factory.mktemp("mixing")


def model_of(sentences, order=2):
    return estimate(TokenText.from_sentences(sentences), order)


def marked(marking):
    return marking.sentence([marking.mark(word) for word in WORDS])


def arpa_of(sentence, path):
    write_arpa(model_of([sentence]), path)
    return path


def own_probability(entries, ngram):
    history = [unit if (unit,) in entries else "<unk>" for unit in ngram[:-1]]
    known = ngram[-1:] in entries
    return 10 ** plain.backoff_score(entries, (*history, ngram[-1])) if known else 0


@given(
    corpora_of("a", "b", "<unk>"),
    corpora_of("+c", "b", "d"),
    st.tuples(st.integers(1, 4), st.integers(1, 4)),
    st.floats(0.01, 0.99),
)
def test_each_ngram_gets_the_weighted_mean_and_contexts_sum_to_one(
    folder, first, second, orders, weight
):
    models = list(map(model_of, (first, second), orders))
    parts = [entries_of(model, folder) for model in models]
    mixed = entries_of(mix(models, [weight, 1 - weight]), folder)
    assert mixed.keys() == parts[0].keys() | parts[1].keys()
    for ngram in mixed.keys() - {("<s>",)}:
        expected = np.dot([weight, 1 - weight], [own_probability(part, ngram) for part in parts])
        assert 10 ** mixed[ngram][0] == pytest.approx(expected, rel=1e-4)
    assert_sound(mixed)


def test_a_model_of_weight_zero_changes_nothing(folder):
    models = [model_of([["a", "b"]]), model_of([["a", "c"]])]
    found = entries_of(mix(models, [0, 3]), folder)
    assert plain.largest_difference(found, entries_of(models[1], folder)) < 1e-5


def test_weights_are_those_that_drew_the_tokens():
    chance = np.random.default_rng(0)
    parts, truth = chance.dirichlet(np.ones(30), 3), [0.6, 0.3, 0.1]
    tokens = chance.choice(30, 50_000, p=truth @ parts)
    assert mixture_weights(np.log10(parts[:, tokens])) == pytest.approx(truth, abs=0.02)


def test_a_small_vocabulary_gains_nothing_from_its_cheap_unknown():
    large, small = model_of(plain.random_sentences(1, 200)), model_of([["x"]])
    dev = TokenText.from_sentences(
        [[*line, "new", "<unk>"] for line in plain.random_sentences(2, 50)]
    )
    assert fit_weights([large, small], dev)[1] < 0.1


@pytest.mark.parametrize("marking", [*map(Marking, STYLES), Marking("right", "@@")])
def test_markings_are_told_from_units(marking):
    assert infer_marking(marked(marking)) == marking


def test_words_with_signs_are_not_taken_for_marked_units():
    assert infer_marking(["<unk>", "c++", "+36", "ház,", "@anna", "#tag", "-e", "5$"]) is None


@pytest.mark.parametrize(
    "other",
    [*(marked(Marking(style)) for style in STYLES[1:]), marked(Marking("left", "@@")), ["ház"]],
)
def test_other_markings_are_refused(tmp_path, other):
    paths = [arpa_of(marked(Marking()), tmp_path / "a.arpa"), arpa_of(other, tmp_path / "b.arpa")]
    with pytest.raises(InputError, match=r"b\.arpa: has .*a\.arpa has left marking with \+"):
        mix_ngrams(paths, tmp_path / "mixed.arpa", weights=[1, 1])
    assert not (tmp_path / "mixed.arpa").exists()


def test_a_stated_marking_covers_files_without_marks_only(tmp_path):
    paths = [arpa_of(marked(Marking()), tmp_path / "a.arpa"), arpa_of(["fa"], tmp_path / "b.arpa")]
    mixed = mix_ngrams(paths, tmp_path / "mixed.arpa", weights=[1, 1], marking=Marking("left"))
    assert {"fa", "+ak"} <= set(mixed.units)
    with pytest.raises(InputError, match="correct --marking"):
        mix_ngrams(paths, tmp_path / "mixed.arpa", weights=[1, 1], marking=Marking("right"))


def test_raw_text_is_refused_as_dev(tmp_path):
    paths = [arpa_of(marked(Marking()), tmp_path / name) for name in ("a.arpa", "b.arpa")]
    (tmp_path / "dev.txt").write_text("a házakban kertben\n", "utf-8")
    with pytest.raises(InputError, match=r"dev\.txt: has no marks.*lm-builder segment"):
        mix_ngrams(paths, tmp_path / "mixed.arpa", dev=tmp_path / "dev.txt")


@pytest.mark.parametrize("weights", [[1], [0, 0], [-1, 2], [np.nan, 1], [np.inf, 1], None])
def test_bad_weights_are_refused_before_reading(tmp_path, weights):
    with pytest.raises(InputError, match="weights"):
        mix_ngrams(["no.arpa", "such.arpa"], tmp_path / "mixed.arpa", weights=weights)


def test_model_folders_must_cut_words_alike(tmp_path):
    recipe = {
        "corpus": {"train": "demo"},
        "segmenters": [{"type": "char"}, {"type": "word"}],
        "models": [{"type": "ngram", "order": [2, 3]}],
    }
    rows = run(recipe, tmp_path).rows
    letters, words = (
        [tmp_path / row.path for row in rows if row.name.startswith(kind)]
        for kind in ("char", "word")
    )
    assert mix_ngrams(letters, tmp_path / "mixed.arpa", weights=[1, 1]).order == 3
    with pytest.raises(InputError, match="cuts words differently"):
        mix_ngrams([letters[0], words[0]], tmp_path / "mixed.arpa", weights=[1, 1])


def test_the_command_fits_weights_on_dev(tmp_path, cli):
    arpa_of(["a", "b"], tmp_path / "b.arpa")
    arpa_of(["a", "c"], tmp_path / "c.arpa")
    (tmp_path / "dev.txt").write_text("a b\n" * 30 + "a c\n" * 10)
    cli("ngram", "mix", "b.arpa", "c.arpa", "-o", "m.arpa", "--dev", "dev.txt", cwd=tmp_path)
    after_a = entries_of(read_arpa(tmp_path / "m.arpa"), tmp_path)
    assert 3 < 10 ** (after_a["a", "b"][0] - after_a["a", "c"][0]) < 4
