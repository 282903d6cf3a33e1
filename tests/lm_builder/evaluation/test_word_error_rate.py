from functools import cache

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.evaluation.wer import word_error_rate
from lm_builder.recognition.transcripts.rejoin import Rejoiner, rejoin_lines
from segmentation.units.marking import STYLES, Marking

sentences = st.lists(st.sampled_from(["a", "b", "c\u00a0", "c"]), max_size=6).map(tuple)


@cache
def edit_distance(first, second):
    if not first or not second:
        return len(first) + len(second)
    return min(
        edit_distance(first[1:], second) + 1,
        edit_distance(first, second[1:]) + 1,
        edit_distance(first[1:], second[1:]) + (first[0] != second[0]),
    )


@pytest.fixture
def score(write):
    def run(reference, hypothesis, **options):
        return word_error_rate(write("ref", reference), write("hyp", hypothesis), **options)

    return run


@given(st.lists(st.tuples(sentences, sentences), min_size=1, max_size=4))
def test_errors_are_edit_distances(pairs):
    assert word_errors(*zip(*pairs, strict=True)).tolist() == [edit_distance(*p) for p in pairs]


def test_counts_have_known_values(score):
    rates = score("a ház áll\nb c\n\n", "a kert áll\nc\nx\n")
    assert (rates.substitutions, rates.deletions, rates.insertions, rates.words) == (1, 1, 1, 5)
    assert rates.wer == 3 / 5
    assert rates.cer == pytest.approx((4 + 2 + 1) / 12)


@pytest.mark.parametrize("style", STYLES)
def test_references_may_be_marked_or_plain(style, score):
    marking = Marking(style)
    marked = " ".join(marking.sentence([marking.mark(["ház", "ak"]), marking.mark(["ok"])]))
    for reference in (marked, "házak ok"):
        rates = score(reference, marked, marking=marking)
        assert (rates.wer, rates.words) == (0, 2)


def test_a_plain_reference_keeps_its_plus_signs(score):
    rates = score("hívd +36", "hív +d %2B36", marking=Marking(), plain_reference=True)
    assert (rates.wer, rates.words) == (0, 2)


def test_ids_are_not_scored_as_words_and_need_no_order(score):
    rates = score("\ufeffu1 ha\u0301z b\r\n\r\nu2 c d", "u2 c x\nu1 ház b\n")
    assert (rates.wer, rates.words) == (0.25, 4)


def test_a_missing_hypothesis_is_all_deleted_and_reported(score, messages):
    assert score("u1 a b\nu2 c d\n", "u1 a b\nu3 x\n").deletions == 2
    assert "no hypothesis" in messages()
    assert "no reference" in messages()


@pytest.mark.parametrize(
    ("reference", "hypothesis", "cause"),
    [
        ("a\nb\n", "a\n", "1 lines"),
        ("u1 a\n", "u1-1 a\n", "--format nbest"),
        ("u1 a\n", "u1 a\nu1 b\n", "also on line 1"),
        ("\n", "\n", "no words"),
        ("A B\n", "a b\n", "--normalize"),
        ("házak\n" * 10, "ház +ak\n" * 10, "--marking"),
    ],
)
def test_files_that_do_not_match_are_refused(reference, hypothesis, cause, score):
    with pytest.raises(InputError, match=cause):
        score(reference, hypothesis)


def test_normalising_ignores_case_and_punctuation(score):
    assert score("A HÁZ, ÁLL.", "a ház áll", normalizer=Normalizer()).wer == 0


def test_first_best_goes_by_rank_and_the_oracle_takes_the_best(score):
    rates = score("u a b\n", "u-10 a b\nu-2 a x\nu-3 x x\n", line_format="nbest")
    assert (rates.wer, rates.oracle_wer) == (0.5, 0)


def test_oov_words_count_as_recovered_only_in_their_place(score, write):
    rates = score("a új szó\nmás a\n", "a új a\na a szó\n", vocabulary=[write("known", "a\n")])
    assert (rates.oov_words, rates.oov_recovered) == (3, 1)


def test_paired_bootstrap_tells_a_steady_gain_from_chance(score, write):
    reference, system = "a b\n" * 40, "a b\n" * 20 + "a x\n" * 20
    worse = score(reference, system, against=write("other", "a x\n" * 20 + "x x\n" * 20)).against
    assert (worse.wer, worse.difference) == (0.75, -0.5)
    assert worse.difference_interval == pytest.approx((-0.5, -0.5))
    assert worse.p_value < 0.01
    equal = score(reference, system, against=write("other", "a x\n" * 20 + "a b\n" * 20)).against
    assert equal.difference_interval[0] < 0 < equal.difference_interval[1]
    assert equal.p_value > 0.5


def test_finnish_nbest_lists_give_the_known_figures(data):
    folder, marking = data / "asr" / "fi-nbest", Marking("both")
    nbest = folder / "nbest.txt.xz"
    rates = word_error_rate(folder / "text.xz", nbest, line_format="nbest", marking=marking)
    assert (rates.words, f"{rates.wer:.2%} {rates.oracle_wer:.2%}") == (35_070, "13.14% 10.01%")
    merged = "".join(rejoin_lines(nbest, Rejoiner(marking), "nbest", merge=True))
    assert merged.count("\n") == 24_365 - 738
