import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.errors import InputError
from lm_builder.recognition.transcripts.ctm import rejoin_ctm
from lm_builder.recognition.transcripts.rejoin import Rejoiner, rejoin_lines
from segmentation.units.marking import STYLES, Marking


def rejoined(path, style="left", line_format="text", merge=False):
    return "".join(rejoin_lines(path, Rejoiner(Marking(style)), line_format, merge))


@pytest.mark.parametrize("style", STYLES)
def test_ids_are_kept_whatever_they_look_like(style, write):
    marking = Marking(style)
    units = " ".join(marking.sentence([marking.mark(["ház", "ak"]), marking.mark(["c", "++"])]))
    path = write("text", f"u+%25 {units}\nsilent\n\n")
    assert rejoined(path, style, "kaldi") == "u+%25 házak c++\nsilent\n\n"


def test_one_line_out_for_each_line_in_however_the_file_was_saved(write):
    path = write("text", "\ufeffház\t+ak \r\n\r\n  \r\nkert\u2028 +ek")
    assert rejoined(path) == "házak\n\n\nkert\u2028ek\n"


def test_a_marker_never_joins_a_word_to_the_id(write):
    assert rejoined(write("text", "u1 +ak\n"), line_format="kaldi") == "u1 ak\n"


def test_merging_keeps_the_first_of_equal_hypotheses_of_one_utterance(write):
    path = write("nbest", "a-1 ház +ak\na-2 há +zak\na-3 ház ak\nb-1 házak\n")
    assert rejoined(path, line_format="nbest").count("\n") == 4
    assert rejoined(path, "left", "nbest", merge=True) == "a-1 házak\na-3 ház ak\nb-1 házak\n"
    with pytest.raises(InputError, match=r"line 2.*UTTERANCE-RANK"):
        rejoined(write("nbest", "a-1 ház\nház +ak\n"), line_format="nbest")


def test_a_file_in_another_marking_is_refused(write):
    with pytest.raises(InputError, match="--marking"):
        rejoined(write("text", "ház+ +ak+ +ban\n" * 5))


def test_ctm_words_span_their_morphs_and_multiply_their_confidences(write):
    ctm = write(
        "ctm",
        ";; note\n"
        "u1 A 0.10 0.20 ház 0.9\n"
        "u1 B 0.15 0.10 a\n"
        "u1 A 0.30 0.05 <eps> 1\n"
        "u1 A 0.35 0.15 +ak 0.5\n"
        "u1 A 0.70 0.30 kert 1\n"
        "u2 A 0 1e-1 +ek 0.25\n",
    )
    rejoiner = Rejoiner(Marking())
    assert "".join(rejoin_ctm(ctm, rejoiner)).splitlines() == [
        ";; note",
        "u1 A 0.10 0.40 házak 0.4500",
        "u1 A 0.70 0.30 kert 1.0000",
        "u1 B 0.15 0.10 a",
        "u2 A 0 0.1 ek 0.2500",
    ]
    assert rejoiner.faults == 1


def test_ctm_tags_take_no_part_in_a_words_time(write):
    ctm = write("ctm", "u 1 0 1 <w>\nu 1 1 1 ház\nu 1 2 1 ak\nu 1 3 1 <w>\n")
    assert list(rejoin_ctm(ctm, Rejoiner(Marking("tag")))) == ["u 1 1 2 házak\n"]


@pytest.mark.parametrize("line", ["u 1 0,5 1 a", "u 1 0 nan a", "u 1 0 1", "u 1 0 1 a 85"])
def test_a_bad_ctm_line_is_named(line, write):
    with pytest.raises(InputError, match="line 2"):
        list(rejoin_ctm(write("ctm", f"u 1 0 1 a\n{line}\n"), Rejoiner(Marking())))


@given(
    st.lists(st.sampled_from(["u", "1", ".5", "9e99", "-1", "+a", "a+", "\n", ";;"]), max_size=14)
)
def test_damaged_ctm_gives_words_or_a_message(tmp_path_factory, fields):
    path = tmp_path_factory.getbasetemp() / "damaged.ctm"
    path.write_text("u 1 0 1 a\nu 1 " + " ".join(fields))
    try:
        assert list(rejoin_ctm(path, Rejoiner(Marking("both"))))
    except InputError as error:
        assert "damaged.ctm" in str(error)


def test_command_counts_faults_and_lists_made_up_words(cli, write):
    known = write("known.txt", "A házak, kert.\n")
    result = cli(
        "rejoin", "--marking", "both", "--vocabulary", known,
        stdin="a ház+ +ak kert+ +ak\nkert +ak ház+\n",
    )  # fmt: skip
    assert result.stdout == "a házak kertak\nkertak ház\n"
    assert "markers: 2" in result.stderr
    assert result.stderr.endswith("2 of 4\nkertak\t2\nház\t1\n")
