"""The measures, worked out again from a model folder's files with plain Python."""

import json
import math
from itertools import product

import numpy as np
import pytest

from lm_builder import Marking, NgramModel, load_model, run, write_arpa
from lm_builder.models.spelling_model import SpellingModel, train_spelling
from segmentation.units.marking import STYLES


def as_arpa(path):
    write_arpa(NgramModel.open(path), path.with_suffix(".arpa"))
    return path.with_suffix(".arpa")


class PlainArpa:
    def __init__(self, path):
        with as_arpa(path).open(encoding="utf-8") as stream:
            rows = [line.rstrip("\n").split("\t") for line in stream if "\t" in line]
        self.entries = {tuple(row[1].split(" ")): [*map(float, row[::2]), 0.0] for row in rows}
        self.units = {ngram[0] for ngram in self.entries}

    def probability(self, history, unit):
        if (*history, unit) in self.entries:
            return 10 ** self.entries[*history, unit][0]
        backoff = self.entries.get(tuple(history), [0, 0])[1]
        return 10**backoff * self.probability(history[1:], unit)

    def probabilities(self, units):
        units = ["<s>", *units, "</s>"]
        return [self.probability(units[max(0, n - 6) : n], units[n]) for n in range(1, len(units))]


def spelling_probability(characters, word):
    letters = [letter if letter in characters.units else "<unk>" for letter in word]
    unseen = 0x110000 - (len(characters.units) - 3)
    return math.prod(characters.probabilities(letters)) / unseen ** letters.count("<unk>")


def token_probabilities(model, folder, line):
    """Each token that the model sees with its probability, and the words that it cannot spell."""
    words, oov = [], []
    for word in model.normalizer.words(line):
        units = model.tokenizer.mark_words([word])[0].split(" ")
        known = folder.units.issuperset(units) and word != "<unk>"
        words.append(units if known else ["<unk>"])
        oov += [] if known else [word]
    units = model.marking.sentence(words)
    return list(zip([*units, "</s>"], folder.probabilities(units), strict=True)), oov


@pytest.fixture(scope="module")
def finished(recipe_for, hungarian, tmp_path_factory):
    out = tmp_path_factory.mktemp("measures")
    lines = (hungarian / "test.txt").read_text(encoding="utf-8").splitlines()[:40]
    lines += ["a ház漢ban <unk> lakik", "c++", "<unk> a vár <unk>"]
    (out / "test.txt").write_text("\n".join(lines), encoding="utf-8")
    recipe = recipe_for(
        {"type": "word", "vocab_size": [10, 2000]},
        {"type": "sentencepiece", "vocab_size": 400},
        marking=["left", "tag"],
        corpus={"test": str(out / "test.txt")},
    )
    results = run(recipe, out)
    return out, {row.name: row for row in results.rows}, lines


@pytest.mark.parametrize("marking", ["left", "tag"])
@pytest.mark.parametrize("segmenter", ["word-2000", "sentencepiece-400"])
def test_word_perplexity_follows_the_formula(finished, segmenter, marking):
    out, rows, lines = finished
    row = rows[f"{segmenter}_{marking}_ngram-3"]
    model, arpa = load_model(out / row.path), PlainArpa(out / row.path / "ngrams.bin")
    characters = PlainArpa(out / row.path / "spelling.bin")
    weight = json.loads((out / row.path / "model.json").read_text())["unknown_weight"]
    vocabulary = arpa.units - {"<s>", "</s>", "<unk>", "<w>"} if "word" in segmenter else ()
    outside = 1 - sum(spelling_probability(characters, word) for word in vocabulary)

    total, oov_words, by_sentence = 0, 0, []
    for line in lines:
        tokens, oov = token_probabilities(model, arpa, line)
        paid = [math.log10(weight * (unit == "<unk>") + (1 - weight) * p) for unit, p in tokens]
        spelled = [word for word in oov if word != "<unk>"]
        spelling = sum(math.log10(spelling_probability(characters, w) / outside) for w in spelled)
        by_sentence.append(sum(paid) + spelling)
        unknown = [place for place, (unit, _) in enumerate(tokens) if unit == "<unk>"]
        gaps = [place for place, word in zip(unknown, oov, strict=True) if word == "<unk>"]
        total += by_sentence[-1] - sum(
            sum(paid[gap : gap + 1 + (marking == "tag")]) for gap in gaps
        )
        oov_words += len(spelled)
    assert model.score(lines).log10_probability == pytest.approx(by_sentence, rel=1e-5)
    spoken = ([word for word in model.normalizer.words(line) if word != "<unk>"] for line in lines)
    normalized = "".join(" ".join(sentence) + "\n" for sentence in spoken)
    words = len(normalized.split())

    for measures in (row.test, model.evaluate(out / "test.txt")):
        assert (measures.words, measures.sentences, measures.gaps) == (words, len(lines), 3)
        assert measures.oov_rate == pytest.approx(oov_words / words)
        assert measures.log10_probability == pytest.approx(total, rel=1e-6)
        assert measures.word_perplexity == pytest.approx(
            10 ** (-total / (words + len(lines))), rel=1e-5
        )
        assert measures.bits_per_char == pytest.approx(-total * math.log2(10) / len(normalized))


def test_the_unknown_weight_is_the_best_one_on_dev(finished, hungarian):
    out, rows, _ = finished
    folder = out / rows["word-2000_left_ngram-3"].path
    model, arpa = load_model(folder), PlainArpa(folder / "ngrams.bin")
    dev = (hungarian / "dev.txt").read_text(encoding="utf-8").splitlines()
    tokens = [token for line in dev for token in token_probabilities(model, arpa, line)[0]]

    def likelihood(weight):
        scores = (math.log(weight * (unit == "<unk>") + (1 - weight) * p) for unit, p in tokens)
        return sum(scores) + math.log(weight) + math.log(1 - weight)

    fitted = model.open_vocabulary.weight
    assert likelihood(fitted) > max(likelihood(fitted * 0.99), likelihood(fitted * 1.01))


def test_next_token_probabilities_sum_to_one(finished):
    out, rows, _ = finished
    for row in rows.values():
        model = load_model(out / row.path)
        state = model.language_model.start()
        for unit in (3, 0, 5, 4):
            scores = model.language_model.next_log10_probabilities(state)
            mixed = model.open_vocabulary.mix(scores, np.arange(len(scores)) == 0)
            assert np.sum(10 ** np.delete(mixed, 1)) == pytest.approx(1, abs=1e-5)
            state = model.language_model.advance(state, unit)[1]


def test_spellings_outside_a_vocabulary_sum_to_one(tmp_path):
    train_spelling(["a", "aa"], tmp_path)
    spelling = SpellingModel(tmp_path).excluding(["a"])
    # "?" stands for each of the characters that the model never saw.
    words = ["".join(word) for n in range(15) for word in product("a?", repeat=n) if word != ("a",)]
    copies = np.array([float(0x110000 - 1) ** word.count("?") for word in words])
    assert 0.99 < np.sum(10 ** spelling.log10_probabilities(words) * copies) < 1 + 1e-5


def test_a_ten_word_vocabulary_loses_although_its_units_are_easy(finished):
    _, rows, _ = finished
    tiny, large = rows["word-10_left_ngram-3"].test, rows["word-2000_left_ngram-3"].test
    assert tiny.unit_perplexity < large.unit_perplexity
    assert tiny.word_perplexity > large.word_perplexity


def test_unit_perplexity_is_kenlms(finished):
    kenlm = pytest.importorskip("kenlm")
    out, rows, lines = finished
    for row in rows.values():
        peer = kenlm.Model(str(as_arpa(out / row.path / "ngrams.bin")))
        tokenizer = load_model(out / row.path).tokenizer
        scored = [entry for line in lines for entry in peer.full_scores(tokenizer.segment(line))]
        known = [score for score, _, oov in scored if not oov]
        assert row.test.unit_perplexity == pytest.approx(10 ** -np.mean(known), rel=1e-5)


@pytest.mark.parametrize("marking", ["left", "tag"])
def test_a_bare_arpa_scores_marked_and_raw_text_alike(finished, marking):
    out, rows, lines = finished
    folder = out / rows[f"sentencepiece-400_{marking}_ngram-3"].path
    raw = load_model(as_arpa(folder / "ngrams.bin"), Marking(marking), segmenter=folder)
    marked = load_model(folder / "ngrams.bin", Marking(marking))
    expected = raw.score([*lines, ""]).measures().as_dict()
    units = [raw.tokenizer.segment(line) for line in [*lines, ""]]
    found = marked.score(units).measures().as_dict()
    assert "oov:unk" in found["signature"]
    assert found.pop("signature") != expected.pop("signature")
    assert found == pytest.approx(expected)
    arpa = PlainArpa(folder / "ngrams.bin")
    known = ([unit if unit in arpa.units else "<unk>" for unit in line.split()] for line in units)
    total = sum(math.log10(p) for line in known for p in arpa.probabilities(line))
    assert raw.score([*lines, ""]).log10_probability.sum() == pytest.approx(total)
    assert expected["gaps"] == 3 and expected["log10_probability"] > total


@pytest.mark.parametrize("style", STYLES)
def test_words_of_marked_text_are_counted_as_rejoining_counts_them(finished, style):
    out, rows, _ = finished
    model = load_model(out / rows["word-10_left_ngram-3"].path / "ngrams.bin", Marking(style))
    units = ["a", "+a", "a+", "+a+", "▁a", "▁", "<w>", "<unk>"]
    lines = [" ".join(line) for line in product(units, repeat=3)]
    assert model.score(lines).words.tolist() == [
        len(model.marking.rejoin(line).split()) for line in lines
    ]
