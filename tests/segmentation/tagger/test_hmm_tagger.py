import contextlib
import json
import math
from itertools import product

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.errors import InputError
from segmentation.tagger.counts import EDGE, MAX_TAGS, count_tags
from segmentation.tagger.emissions import Emissions
from segmentation.tagger.model import Tagger, viterbi
from segmentation.tagger.scores import score_tagger
from segmentation.tagger.settings import TaggerSettings
from segmentation.tagger.tagged_text import read_tagged
from segmentation.tagger.transitions import Transitions

TEXT = """\
A/DET vár/NOUN áll/VERB ./PUNCT
Ő/PRON vár/VERB ./PUNCT
A/DET kertben/NOUN ülünk/VERB ,/PUNCT ő/PRON áll/VERB ./PUNCT
A/DET házban/NOUN várunk/VERB ./PUNCT
"""
corpora = st.lists(
    st.lists(
        st.tuples(st.text("abB1.", min_size=1, max_size=3), st.sampled_from("XYZ")),
        min_size=1,
        max_size=4,
    ),
    min_size=1,
    max_size=5,
)


def pairs(text):
    return [[tuple(token.split("/")) for token in line.split()] for line in text.splitlines()]


@pytest.fixture(scope="module")
def tagger():
    return Tagger.train(pairs(TEXT))


def test_context_decides_an_ambiguous_word(tagger):
    assert tagger.tag(["A", "vár", "áll", "."]) == ["DET", "NOUN", "VERB", "PUNCT"]
    assert tagger.tag(["o\u030b", "va\u0301r", "."]) == ["PRON", "VERB", "PUNCT"]
    assert tagger.tag([]) == []


def test_only_trigrams_see_two_tags_back():
    train = pairs("a/A m/M x/P\nb/B m/M x/Q\n" * 5)
    for order, expected in ((3, 2), (2, 1)):
        tagger = Tagger.train(train, TaggerSettings(order=order))
        assert len({tagger.tag([first, "m", "x"])[2] for first in "ab"}) == expected


def test_suffixes_and_prefixes_tell_of_unknown_words():
    tagger = Tagger.train(pairs("jingim/N\njinglo/N\njingap/N\nkotunk/V\nmerunk/V\nvarunk/V\n"))
    assert tagger.tag(["jingx"]) + tagger.tag(["xunk"]) == ["N", "V"]


def test_allowed_tags_limit_the_choice(tagger):
    words = ["Ő", "vár", "."]
    assert tagger.tag(words, [None, {"DET", "no such tag"}, None])[1] == "DET"
    assert tagger.tag(words, [(), {"no such tag"}, None]) == tagger.tag(words)


@given(corpora, st.text("abB1.c", max_size=4), st.booleans())
def test_probabilities_are_positive_and_sum_to_one(corpus, word, is_first):
    counts = count_tags(corpus)
    transitions, tags = Transitions(counts), [EDGE, *range(len(counts.tags))]
    for history in (*product(tags), *product(tags, tags)):
        assert sum(math.exp(transitions[history, tag]) for tag in tags) == pytest.approx(1)
    of_word = Emissions(counts, TaggerSettings()).tag_probabilities(word, is_first)
    assert of_word.sum() == pytest.approx(1)
    assert of_word.min() > 0


@given(corpora, st.sampled_from([2, 3]), st.randoms(use_true_random=False))
def test_viterbi_finds_the_best_of_all_paths(corpus, order, rng):
    counts = count_tags(corpus)
    transitions, tags = Transitions(counts), range(len(counts.tags))
    lattice = [[(tag, rng.uniform(-3, 0)) for tag in tags] for _ in range(rng.randint(1, 4))]

    def score(path):
        padded = (EDGE,) * (order - 1) + (*path, EDGE)
        steps = (padded[start : start + order] for start in range(len(path) + 1))
        emitted = sum(column[tag][1] for column, tag in zip(lattice, path, strict=True))
        return emitted + sum(transitions[step[:-1], step[-1]] for step in steps)

    best = max(map(score, product(tags, repeat=len(lattice))))
    assert score(viterbi(lattice, transitions, order)) == pytest.approx(best)


def test_punctuation_is_parted_as_in_training(tagger):
    tokens = ["Dr.", "Kis", ",", "(ő)", "3,5-öt", "vár", "."]
    assert tagger.tokenize("Dr. Kis, (ő) 3,5-öt vár.") == tokens
    assert tagger.tokenize(" ".join(tokens)) == tokens


def test_scores_have_known_values(tagger):
    scores = score_tagger(tagger, pairs("Ő/PRON vár/NOUN ./PUNCT\nA/DET fűben/NOUN ülünk/VERB"))
    assert (scores.tokens, scores.unknown_tokens, scores.sentences) == (6, 1, 2)
    assert (scores.accuracy, scores.known_accuracy, scores.unknown_accuracy) == (5 / 6, 4 / 5, 1)
    assert (scores.sentence_accuracy, scores.confusions) == (0.5, [("NOUN", "VERB", 1)])


def read(folder, content, column="UPOS"):
    (folder / "tagged").write_bytes(content.encode())
    return read_tagged(folder / "tagged", column)


def token(number, form, upos="_", xpos="_"):
    return f"{number}\t{form}\t_\t{upos}\t{xpos}\t_\t_\t_\t_\t_\n"


def test_both_layouts_are_read(tmp_path):
    assert read(tmp_path, "\ufeff#/SYM 1/2/NUM\r\n\r\n//PUNCT") == [
        [("#", "SYM"), ("1/2", "NUM")],
        [("/", "PUNCT")],
    ]
    conllu = "# text = ellen\n" + token("1-2", "ellen") + token(1, "jos", "SCONJ", "C")
    conllu += token("1.1", "x") + token(2, "en", "AUX", "V")
    assert read(tmp_path, conllu) == [[("jos", "SCONJ"), ("en", "AUX")]]
    assert read(tmp_path, conllu, "xpos") == [[("jos", "C"), ("en", "V")]]


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a/X\nb/X c\n", "line 2: 'c' is not word/TAG"),
        ("a/\n", "line 1: 'a/' is not word/TAG"),
        (token(1, "a", "X") + token(2, "b"), "line 2: 'b' has no tag in the column UPOS"),
        ("\n", "is empty"),
        ("# global.columns = FORM UPOS\n", "is empty"),
    ],
)
def test_bad_tagged_text_is_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def test_too_many_tags_are_refused():
    with pytest.raises(InputError, match="5,001 different tags"):
        Tagger.train([[("word", str(tag))] for tag in range(MAX_TAGS + 1)])


@given(st.data())
def test_a_damaged_tagger_works_or_is_refused(tagger, tmp_path_factory, data):
    folder = tmp_path_factory.getbasetemp() / "damaged-tagger"
    tagger.save(folder)
    stored = json.loads((folder / "tagger.json").read_text(encoding="utf-8"))
    holder, key = stored, "counts"
    while isinstance(holder[key], dict | list) and data.draw(st.integers(0, 5)):
        holder = holder[key]
        key = data.draw(
            st.sampled_from(list(holder if isinstance(holder, dict) else range(len(holder))))
        )
    holder[key] = data.draw(st.sampled_from([None, -2, 0, 3, 99, 10**400, "x", [], {}, {"9": 1}]))
    (folder / "tagger.json").write_text(json.dumps(stored))
    with contextlib.suppress(InputError):
        assert len(Tagger.load(folder).tag(["A", "vár", "új", "."])) == 4


def test_the_commands_train_tag_and_score(cli, tmp_path):
    (tmp_path / "train.txt").write_text(TEXT, encoding="utf-8")
    cli("tagger", "train", "train.txt", "-o", "tagger", "--set", "order=2", cwd=tmp_path)
    assert Tagger.load(tmp_path / "tagger").settings.order == 2
    tagged = cli("tagger", "tag", "tagger", stdin="Ő vár.\n\nA vár áll.\n", cwd=tmp_path).stdout
    assert tagged == "Ő/PRON vár/VERB ./PUNCT\n\nA/DET vár/NOUN áll/VERB ./PUNCT\n"
    scores = json.loads(cli("tagger", "eval", "tagger", "train.txt", "--json", cwd=tmp_path).stdout)
    assert (scores["accuracy"], scores["tokens"], scores["unknown_accuracy"]) == (1, 18, None)


def test_accuracy_on_the_szeged_treebank(data):
    folder = data / "morph" / "ud_hungarian_szeged"
    train, test = (
        read_tagged(folder / f"hu_szeged-ud-{name}.conllu.xz") for name in ("train", "test")
    )
    scores = score_tagger(Tagger.train(train), test)
    assert scores.tokens == 10_448
    assert scores.accuracy >= 0.88
