import random
import shutil
import subprocess

import numpy as np
import pytest

from corpora.corpus import read_corpus
from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from corpora.tokens import TokenText
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.kenlm.layout import BinaryFormat, binary_size
from lm_builder.ngram.formats.kenlm.writer import stored_counts, write_kenlm
from lm_builder.ngram.refit.prune.rounds import prune

kenlm = pytest.importorskip("kenlm")
needs_programs = pytest.mark.skipif(not shutil.which("build_binary"), reason="needs KenLM")

TRIE, PROBING = BinaryFormat("trie"), BinaryFormat("probing")
UNITS = ["a", "ház", "+ak", "<w>", "nyolc-bá", "ಕನ್ನಡದಲ್ಲಿ", "sixteen-bytes-16"]


def random_arpa(path, order, seed, share=0.45):
    """Random n-grams and weights, so that most suffixes are missing and some back-offs are 0."""
    generator = random.Random(seed)
    levels = [[(unit,) for unit in ["<unk>", "<s>", "</s>", *UNITS]]]
    for _ in range(order - 1):
        longer = [
            (*old, new) for old in levels[-1] if old[-1] != "</s>" for new in [*UNITS, "</s>"]
        ]
        levels.append([ngram for ngram in longer if generator.random() < share] or longer[:1])
    text = "\\data\\\n" + "".join(f"ngram {n}={len(level)}\n" for n, level in enumerate(levels, 1))
    for length, level in enumerate(levels, 1):
        text += f"\n\\{length}-grams:\n"
        for ngram in level:
            backoff = generator.choice([0, round(generator.uniform(-1, 0.1), 3)])
            text += f"{generator.uniform(-3, -1):.3f}\t{' '.join(ngram)}"
            text += f"\t{backoff}\n" if length < order else "\n"
    path.write_text(text + "\n\\end\\\n", encoding="utf-8")
    return read_arpa(path)


def random_sentences(count):
    generator = random.Random(0)
    return [generator.choices([*UNITS, "new"], k=generator.randrange(12)) for _ in range(count)]


def kenlm_scores(path, sentences):
    loaded = kenlm.Model(str(path))
    return np.array([hit[0] for units in sentences for hit in loaded.full_scores(" ".join(units))])


@pytest.mark.parametrize("form", [TRIE, PROBING, BinaryFormat(quantize=13)])
@pytest.mark.parametrize("order", range(1, 7))
def test_scores_are_ours_and_the_size_is_the_stated_one(form, order, tmp_path):
    sentences = random_sentences(400)
    for seed, share in enumerate([0.15, 0.45, 0.7]):
        model = random_arpa(tmp_path / "lm.arpa", order, seed, share)
        write_kenlm(model, tmp_path / "lm.bin", form)
        ours = model.log10_probabilities(TokenText.from_sentences(sentences))
        tolerance = 2e-3 if form.quantize else 1e-5
        assert kenlm_scores(tmp_path / "lm.bin", sentences) == pytest.approx(ours, abs=tolerance)
        stated = binary_size(stored_counts(model, form), model.units, form)
        assert (tmp_path / "lm.bin").stat().st_size == stated


@pytest.fixture(scope="module")
def letter_model(hungarian):
    def letters(name):
        sentences = read_corpus([hungarian / name], Normalizer()).sentences
        return [list("|".join(sentence)) for sentence in sentences]

    return estimate(TokenText.from_sentences(letters("train.txt")), 6), letters("test.txt")


@needs_programs
@pytest.mark.parametrize(
    ("form", "arguments"),
    [
        (PROBING, "probing"),
        (TRIE, "-a 64 trie"),
        (BinaryFormat(quantize=8), "-a 64 -q 8 -b 8 trie"),
    ],
)
def test_files_are_as_large_as_build_binarys_and_query_reads_them(
    form, arguments, letter_model, tmp_path
):
    model, sentences = letter_model
    write_arpa(model, tmp_path / "lm.arpa")
    command = ["build_binary", "-S", "20M", *arguments.split(), "lm.arpa", "theirs"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    write_kenlm(model, tmp_path / "ours", form)
    assert (tmp_path / "ours").stat().st_size == (tmp_path / "theirs").stat().st_size
    text = "".join(" ".join(sentence) + "\n" for sentence in sentences).encode()
    queried = subprocess.run(["query", tmp_path / "ours"], input=text, capture_output=True).stdout
    hits = [hit for hit in queried.decode().replace("\n", "\t").split("\t") if "=" in hit]
    scores = np.array([float(hit.split()[-1]) for hit in hits])
    ours = model.log10_probabilities(TokenText.from_sentences(sentences))
    if form.quantize:
        assert 10 ** (ours.mean() - scores.mean()) == pytest.approx(1, abs=0.002)
        error_of_theirs = np.std(kenlm_scores(tmp_path / "theirs", sentences) - ours)
        assert np.std(scores - ours) < error_of_theirs
    else:
        assert scores == pytest.approx(ours, abs=1e-4)


@needs_programs
@pytest.mark.parametrize(("form", "arguments"), [(PROBING, "-p 9 probing"), (TRIE, "trie")])
def test_states_are_as_short_as_in_kenlms_own_file(form, arguments, letter_model, tmp_path):
    """Decoders merge hypotheses whose states are equal."""
    model, sentences = prune(letter_model[0], 5000), letter_model[1]
    write_arpa(model, tmp_path / "lm.arpa")
    command = ["build_binary", "-S", "20M", *arguments.split(), "lm.arpa", "theirs"]
    subprocess.run(command, cwd=tmp_path, check=True, capture_output=True)
    write_kenlm(model, tmp_path / "ours", form)

    def distinct_states(name):
        loaded, states = kenlm.Model(str(tmp_path / name)), [kenlm.State()]
        for unit in (unit for sentence in sentences for unit in sentence):
            states.append(kenlm.State())
            loaded.BaseScore(states[-2], unit, states[-1])
        return len(set(map(hash, states)))

    assert 100 < distinct_states("ours") <= distinct_states("theirs")


@pytest.mark.parametrize(
    ("settings", "cause"),
    [(("probing", 8), "only a trie"), (("trie", 1), "2 to 16"), (("hash", None), "or probing")],
)
def test_impossible_formats_are_refused(settings, cause):
    with pytest.raises(InputError, match=cause):
        BinaryFormat(*settings)


def test_a_unit_with_a_nul_is_refused_and_nothing_is_written(tmp_path):
    with pytest.raises(InputError, match="NUL"):
        write_kenlm(estimate(TokenText.from_sentences([["a\0b"]]), 2), tmp_path / "lm.bin", TRIE)
    assert not list(tmp_path.iterdir())
