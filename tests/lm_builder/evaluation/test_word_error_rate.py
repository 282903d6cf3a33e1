import json

import pytest

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from lm_builder.evaluation.wer import word_error_rate
from lm_builder.recognition.transcripts.rejoin import rejoin
from segmentation.units.marking import STYLES, Marking

SAID = {"a-1": "jó reggelt", "b-2": "ő nem jött"}
HEARD = {"a-1": "jó reggel", "b-2": "ő jött"}
WRITERS = {
    "kaldi": lambda name, text: f"{name} {text}",
    "trn": lambda name, text: f"{text} ({name})",
    "ctm": lambda name, text: "\n".join(
        f"{name} 1 {start}.0 0.5 {word}" for start, word in enumerate(text.split())
    ),
    "jsonl": lambda name, text: json.dumps({"audio_filepath": f"/x/{name}.wav", "text": text}),
    "csv": lambda name, text: f'{name},"{text}",1.5',
    "tsv": lambda name, text: f"{name}\t{text}\t1.5",
}
HEADERS = {"csv": ["id,text,duration"], "tsv": ["id\tsentence\tduration"]}


def written(layout, texts):
    return "\n".join(HEADERS.get(layout, []) + [WRITERS[layout](*pair) for pair in texts.items()])


@pytest.fixture
def score(write):
    def run(reference, hypothesis, **options):
        return word_error_rate(write("ref", reference), write("hyp", hypothesis), **options)

    return run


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


@pytest.mark.parametrize("theirs", WRITERS)
@pytest.mark.parametrize("ours", WRITERS)
def test_any_format_pairs_with_any_other(ours, theirs, score):
    heard = written(theirs, dict(reversed(HEARD.items())))
    for stated in (None, theirs) if theirs != "kaldi" else (None,):
        rates = score(written(ours, SAID), heard, line_format=stated)
        assert (rates.words, rates.substitutions, rates.deletions, rates.insertions) == (5, 1, 1, 0)


def test_lists_and_dicts_score_as_files_do(score):
    expected = score(written("kaldi", SAID), written("kaldi", HEARD))
    split = {name: text.split() for name, text in HEARD.items()}
    assert word_error_rate(SAID, split) == expected
    assert word_error_rate(list(SAID.values()), list(split.values())) == expected
    lists = {name: [text, SAID[name]] for name, text in HEARD.items()}
    rates = word_error_rate(SAID, lists, line_format="nbest", vocabulary={"jó", "ő", "nem"})
    assert (rates.wer, rates.oracle_wer, rates.oov_words, rates.oov_recovered) == (0.4, 0, 2, 1)


def test_a_manifest_is_scored_by_its_words_not_its_syntax(score):
    assert score(written("jsonl", {"a": "x y"}), written("jsonl", {"a": "p q"})).wer == 1
    both = '{"audio_filepath": "a.wav", "text": "x y", "pred_text": "x q"}'
    assert score(both, both).wer == 0.5
    assert score(both, "x q\n").wer == 0.5


def test_columns_and_the_encoding_can_be_named(write):
    table = write("table", "fájl;mondat;felismert\na;jó ház;jó kéz\n".encode("latin2"))
    columns = {"column": "mondat", "hypothesis_column": "felismert"}
    assert word_error_rate(table, table, line_format="csv", encoding="latin2", **columns).wer == 0.5


def test_ids_that_only_the_references_show_to_be_ids(score):
    assert score("id,text\nanna,a b\nbob,c d\n", "bob c d\nanna a x\n").wer == 0.25
    assert score("id,text\nx/a.wav,a b\n", "a.wav a x\n").wer == 0.5


def test_a_marked_ctm_is_rejoined_before_it_is_cut_into_segments(score):
    stm = "r A anna 0.0 1.0 a házakban\nr A bob 1.0 20 kert ek\n"
    units = [(0.0, "a"), (0.3, "ház"), (0.7, "+ak"), (1.0, "+ban"), (2, "kert"), (10, "+ek")]
    ctm = "".join(f"r 1 {start} 0.3 {unit}\n" for start, unit in units)
    assert score(stm, ctm, marking=Marking()).wer == 0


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
        ("a b\nc d\n", "u1 a b\nu2 c d\n", "has ids and"),
        ("u1 a b\nu2 c d\n", "a b\nc d\n", "has ids and"),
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


@pytest.mark.parametrize(
    ("said", "heard", "language"),
    [
        ("don’t jump", "don't jump", None),
        ("Ankara’ya", "ankara'ya", "tr"),
        ("e\u2011mail e\u2010mail", "e-mail e-mail", None),
        ("şi", "și", "ro"),
        ("İstanbul", "istanbul", None),
        ("huszonöt éves", "25 éves.", "hu"),
        ("It cost $3.", "it cost three dollars", "en"),
    ],
)
def test_two_spellings_of_a_word_are_one_after_normalising(said, heard, language):
    assert word_error_rate([said], [heard], normalizer=Normalizer(language=language)).wer == 0


def test_a_mark_inside_a_word_does_not_cut_it():
    text = ["EU:n 3.5 12:30 R&D"]
    assert word_error_rate(text, text, normalizer=Normalizer()).words == 4


@pytest.mark.parametrize("normalizer", [None, Normalizer()])
def test_noises_and_unicode_spaces_are_no_words(normalizer):
    said, heard = ["[noise] jó\u00a0nap <laugh> x"], ["<s> jó <sil> nap !SIL <unk> </s>"]
    rates = word_error_rate(said, heard, normalizer=normalizer)
    assert (rates.words, rates.errors) == (3, 1)


def test_the_vocabulary_is_normalised_as_the_transcripts_are(write):
    options = {"normalizer": Normalizer(language="tr"), "vocabulary": [write("known", "Irmak\n")]}
    assert word_error_rate(["Irmak"], ["ırmak"], **options).oov_words == 0


def test_a_missing_word_list_is_not_taken_for_a_word():
    with pytest.raises(InputError, match="no such file"):
        word_error_rate(["a"], ["a"], vocabulary=["no-such-list.txt"])


def test_what_only_one_side_writes_is_named(score, messages):
    rates = score("igen, jövök ma is.\n", "igen jövök ma is\n")
    assert (rates.wer, rates.normalized_wer) == (0.5, 0)
    assert "ref has punctuation" in messages()
    assert score("igen, ma.\n", "igen, ma!\n").normalized_wer is None
    assert score("kilenc éves\n", "9 éves\n").wer == 0.5
    assert "hyp has digits" in messages()


def test_first_best_goes_by_rank_and_the_oracle_takes_the_best(score):
    rates = score("u a b\n", "u-10 a b\nu-2 a x\nu-3 x x\n", line_format="nbest")
    assert (rates.wer, rates.oracle_wer) == (0.5, 0)


def test_oov_words_count_as_recovered_only_in_their_place(score, write):
    rates = score("a új szó\nmás a\n", "a új a\na a szó\n", vocabulary=[write("known", "a\n")])
    assert (rates.oov_words, rates.oov_recovered) == (3, 1)


def test_a_paired_test_tells_a_steady_gain_from_chance(score, write):
    reference, system = "a b\n" * 40, "a b\n" * 20 + "a x\n" * 20
    worse = score(reference, system, against=write("other", "a x\n" * 20 + "x x\n" * 20)).against
    assert (worse.wer, worse.difference) == (0.75, -0.5)
    assert worse.difference_interval == pytest.approx((-0.5, -0.5))
    assert worse.p_value < 0.01
    equal = score(reference, system, against=write("other", "a x\n" * 20 + "a b\n" * 20)).against
    assert equal.difference_interval[0] < 0 < equal.difference_interval[1]
    assert equal.p_value > 0.5


@pytest.mark.parametrize(("differing", "p_value"), [(0, 1), (1, 1), (2, 0.5), (5, 1 / 16)])
def test_a_few_utterances_bear_no_claim(differing, p_value):
    said = ["a b c d"] * max(differing, 1)
    rates = word_error_rate(said, said, against=["a b c x"] * differing or said)
    low, high = rates.against.difference_interval
    assert (rates.against.p_value, rates.against.is_significant) == (p_value, False)
    assert low < 0 <= high
    assert rates.wer_interval == pytest.approx((0, 1.96**2 / (rates.words + 1.96**2)))


def test_the_report_never_replaces_an_input(write):
    said, heard, known = write("ref", "a\n"), write("hyp", "b\n"), write("known", "a\n")
    for path in (said, heard, known):
        with pytest.raises(InputError, match="also an input"):
            word_error_rate(said, heard, vocabulary=[known], report=path)


def test_finnish_nbest_lists_give_the_known_figures(data):
    folder, marking = data / "asr" / "fi-nbest", Marking("both")
    nbest = folder / "nbest.txt.xz"
    rates = word_error_rate(folder / "text.xz", nbest, line_format="nbest", marking=marking)
    assert (rates.words, f"{rates.wer:.2%} {rates.oracle_wer:.2%}") == (35_070, "13.14% 10.01%")
    assert len(rejoin(nbest, marking, line_format="nbest", merge=True)) == 24_365 - 738
