import itertools
import random
import re
from contextlib import suppress

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from corpora.tokens import TokenText
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.methods.morfessor.lexicon import MorphLexicon
from segmentation.methods.morfessor.settings import MorfessorSettings
from segmentation.methods.morfessor.vectors import read_vectors
from segmentation.segmenter import morphs_at

STEMS = ["fresh", "milk", "post", "door", "horse", "sports", "police", "trades"]
ENGLISH = {stem + ending: 9 for stem in STEMS for ending in ("", "man", "like", "less")}
VECTORS = "4 3\nfresh 1 0 0\nFreshman 0 1 0\nmilk 0 0 1\nmilkman 0.1 0 0.9\n"


def test_annotations_teach_a_suffix_that_the_text_does_not(hungarian, train, morphs, tmp_path):
    inessives = sorted(word for word in hungarian if re.fullmatch(r"\w{4,}b[ae]n", word))
    taught, held_out = inessives[::2], inessives[1::2]
    gold = tmp_path / "gold.txt"
    gold.write_text("".join(f"{word}\t{word[:-3]} {word[-3:]}\n" for word in taught), "utf-8")

    def share_right(words, **options):
        found = morphs(train(hungarian, corpus_weight=2, **options), words)
        return np.mean([word[-1] in ("ban", "ben") for word in found])

    assert share_right(taught, annotations=gold) > 0.95
    assert share_right(held_out, annotations=gold) > share_right(held_out) + 0.2


def test_annotated_cuts_inside_a_letter_are_left_out(train, morphs, tmp_path):
    (tmp_path / "gold.txt").write_text("Házsorok\tház sor ok\n,\t,\n", "utf-8")
    segmenter = train({"kert": 1}, annotations=tmp_path / "gold.txt")
    assert morphs(segmenter, ["házsorok"]) == [["házsor", "ok"]]


def test_categories_tell_prefixes_stems_and_suffixes_apart(train, morphs):
    generator = random.Random(0)
    stems = ["".join(generator.choices("bdfgklmprt", k=6)) for _ in range(60)]
    forms = itertools.product(["", "un", "ex"], stems, ["", "is", "oy"])
    segmenter = train(dict.fromkeys(map("".join, forms), 1), None, categories=True)
    words = [f"un{stems[0]}is", f"{stems[1]}oyis", stems[2]]
    assert morphs(segmenter, words) == [["un", stems[0], "is"], [stems[1], "oy", "is"], [stems[2]]]
    assert segmenter.labels(words) == [["PRE", "STM", "SUF"], ["STM", "SUF", "SUF"], ["STM"]]


def test_every_word_has_a_stem_and_no_suffix_opens_it(hungarian, train):
    words = [*hungarian, "ban", "banban", "meg", "漢", "-"]
    assert train(hungarian).labels(words) is None
    segmenter = train(hungarian, categories=True)
    for labels, cuts in zip(segmenter.labels(words), segmenter.cuts(words), strict=True):
        assert len(labels) == len(cuts) + 1
        assert re.fullmatch("((PRE)*STM(SUF)*)+", "".join(labels))


def test_categories_join_the_shreds_of_rare_stems(hungarian, train, morphs):
    def lone_letters(**options):
        found = morphs(train(hungarian, **options), hungarian)
        return sum(len(morph) == 1 for word in found for morph in word)

    assert lone_letters(categories=True) < 0.9 * lone_letters()


@given(word=st.text("ab", min_size=1, max_size=5), seed=st.integers(0, 99))
def test_the_decoder_finds_the_cheapest_tagged_analysis(word, seed):
    pieces = ["a", "b", "ab", "ba", "aab"]
    generator = np.random.default_rng(seed)
    lexicon = MorphLexicon(pieces, generator.random((5, 3)), generator.random((4, 4)))

    def cost(morphs, states):
        path = itertools.pairwise([3, *states, 3])
        return sum(lexicon.transitions[step] for step in path) + sum(
            lexicon.emissions[pieces.index(morph), state]
            for morph, state in zip(morphs, states, strict=True)
        )

    every_cost = [
        cost(morphs, states)
        for number in range(len(word))
        for cuts in itertools.combinations(range(1, len(word)), number)
        if set(morphs := morphs_at(word, cuts)) <= set(pieces)
        for states in itertools.product(range(3), repeat=len(morphs))
    ]
    batch = WordBatch.of([word], None)
    starts, states = lexicon.analyze(batch)
    assert cost(morphs_at(word, batch.cuts(starts)[0]), states) == pytest.approx(min(every_cost))


@pytest.mark.parametrize("more", [{}, {"categories": True, "affix_perplexity": 4}])
def test_a_vector_file_undoes_the_unrelated_cut_only(train, morphs, tmp_path, more):
    (tmp_path / "vectors.txt").write_text(VECTORS)
    words = ["freshman", "milkman", "postman", "freshmanlike"]
    assert morphs(train(ENGLISH, "en"), words)[0] == ["fresh", "man"]
    options = {"semantic": True, "vectors": tmp_path / "vectors.txt", **more}
    train(ENGLISH, "en", **options).save(tmp_path)
    assert morphs(MorfessorSettings().load(tmp_path, Graphemes()), words) == [
        ["freshman"],
        ["milk", "man"],
        ["post", "man"],
        ["freshman", "like"],
    ]


def test_vectors_from_the_text_undo_the_unrelated_cut_only(train, morphs):
    generator = random.Random(0)
    topics = {word: word[:4] for word in ENGLISH} | {"freshman": "college"}
    text = TokenText.from_sentences(
        [word, *(f"{topic}{generator.randrange(6)}" for _ in range(4))]
        for word, topic in topics.items()
        for _ in range(20)
    )
    found = morphs(train(ENGLISH, "en", text, semantic=True), [stem + "man" for stem in STEMS])
    assert found == [["freshman"], *([stem, "man"] for stem in STEMS[1:])]


def test_meaning_respects_the_size(hungarian, train, morphs):
    tokens = list(hungarian.elements())
    random.Random(0).shuffle(tokens)
    text = TokenText.from_sentences(tokens[start::1000] for start in range(1000))
    segmenter = train(hungarian, text=text, semantic=True, semantic_threshold=0.9, vocab_size=400)
    assert 380 <= len({m for word in morphs(segmenter, hungarian) for m in word}) <= 400


def test_too_little_text_for_vectors_changes_nothing(train, morphs):
    text = TokenText.from_sentences([list(ENGLISH)])
    plain = morphs(train(ENGLISH, "en"), ENGLISH)
    assert morphs(train(ENGLISH, "en", text, semantic=True), ENGLISH) == plain
    with pytest.raises(InputError, match="give text, or `vectors: FILE`"):
        train(ENGLISH, "en", semantic=True)


@pytest.mark.parametrize(
    "text", [VECTORS.partition("\n")[2], "\ufeff" + VECTORS.replace("\n", " \r\n\r\n")]
)
def test_vector_files_in_other_shapes(tmp_path, text):
    (tmp_path / "vectors.txt").write_bytes(text.encode())
    vectors = read_vectors(tmp_path / "vectors.txt", {"fresh", "freshman"}, Normalizer())
    assert {word: list(vector) for word, vector in vectors.items()} == {
        "fresh": [1, 0, 0],
        "freshman": [0, 1, 0],
    }


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (VECTORS.replace("4 3", "5 3"), "promises 5 vectors"),
        (VECTORS.replace("0 0 1", "0 1"), "line 4: expected a word and 3 numbers"),
        (VECTORS.replace("0.9", "nan"), "line 5"),
        (VECTORS.replace("0.9", "0,9"), "line 5"),
        ("just some text\n", "line 1"),
        ("ház 1 0\n", "no vector of any training word"),
        ("", "no vector of any training word"),
    ],
)
def test_a_bad_vector_file_is_refused(tmp_path, text, message):
    (tmp_path / "vectors.txt").write_text(text, "utf-8")
    with pytest.raises(InputError, match=message):
        read_vectors(tmp_path / "vectors.txt", ENGLISH, Normalizer())


@settings(suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(text=st.text("a 012e-.\n٣²", max_size=20))
def test_a_damaged_vector_file_is_read_or_refused(tmp_path, text):
    (tmp_path / "vectors.txt").write_text(f"{text}\na 3 4\n", "utf-8")
    with suppress(InputError):
        vector = read_vectors(tmp_path / "vectors.txt", {"a"}, Normalizer())["a"]
        assert np.linalg.norm(vector) == pytest.approx(1)
