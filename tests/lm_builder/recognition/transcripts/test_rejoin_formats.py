import random
import subprocess
import sys

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.errors import InputError
from lm_builder.recognition.transcripts import ctm
from lm_builder.recognition.transcripts.rejoin import rejoin, write_rejoined
from lm_builder.recognition.transcripts.rejoiner import Rejoiner
from segmentation.units.marking import STYLES, Marking


def rejoined(source, style="left", line_format=None, **options):
    lines = rejoin(source, Marking(style), line_format=line_format, **options)
    return "".join(f"{line}\n" for line in lines)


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


def test_ctm_words_span_their_morphs_and_multiply_their_confidences(write, messages):
    path = write(
        "ctm",
        ";; note\n"
        "u1 A 0.10 0.20 ház 0.9\n"
        "u1 B 0.15 0.10 a\n"
        "u1 A 0.30 0.05 <eps> 1\n"
        "u1 A 0.35 0.15 +ak 0.5\n"
        "u1 A 0.70 0.30 kert 1\n"
        "u2 A 0 1e-1 +ek 0.25\n",
    )
    assert rejoin(path) == [
        ";; note",
        "u1 A 0.10 0.40 házak 0.4500",
        "u1 A 0.70 0.30 kert 1.0000",
        "u1 B 0.15 0.10 a",
        "u2 A 0 1e-1 ek 0.2500",
    ]
    assert "markers: 1" in messages()


def test_ctm_tags_take_no_part_in_a_words_time(write):
    path = write("ctm", "u 1 0 1 <w>\nu 1 1 1 ház\nu 1 2 1 ak\nu 1 3 1 <w>\n")
    assert rejoined(path, "tag", "ctm") == "u 1 1 2 házak\n"


@pytest.mark.parametrize("line", ["u 1 0,5 1 a", "u 1 0 nan a", "u 1 0 1", "u 1 0 1 a b"])
def test_a_bad_ctm_line_is_named(line, write):
    with pytest.raises(InputError, match="line 2"):
        rejoin(write("ctm", f"u 1 0 1 a\n{line}\n"), line_format="ctm")


@given(
    st.lists(
        st.sampled_from(["u", "1", ".5", "9e99", "-1", "+a", "a+", "\n", ";;", "*"]), max_size=14
    )
)
def test_damaged_ctm_gives_words_or_a_message(tmp_path_factory, fields):
    path = tmp_path_factory.getbasetemp() / "damaged.ctm"
    path.write_text("u 1 0 1 a\nu 1 " + " ".join(fields))
    try:
        assert rejoined(path, "both", "ctm")
    except InputError as error:
        assert "damaged.ctm" in str(error)


@pytest.mark.parametrize(
    ("lines", "expected"),
    [
        (["0.10 0.30 ▁ház NA lex NA", "0.40 0.10 <b> NA lex NA", "0.50 0.10 ak NA lex NA"],
         ["0.10 0.50 házak NA lex NA"]),
        (["0.1 0.3 ▁ház 0.5 lex anna", "0.4 0.1 ak 0.5 lex anna"],
         ["0.1 0.4 házak 0.2500 lex anna"]),
        (["0.1 0.3 ▁ház -1", "0.4 0.1 ak -1"], ["0.1 0.4 házak -1"]),
        (["0.1 0.3 ▁ház 2.8", "0.4 0.1 ak -6.763"], ["0.1 0.4 házak -6.763"]),
        (["0.1 0.1 ▁h", "0.2 0.1 <0xC5>", "0.3 0.1 <0x91>", "0.4 0.1 s"], ["0.1 0.4 hős"]),
        (["* * <ALT_BEGIN>", "1.0 1 ▁u", "2.0 1 m", "* * <ALT>", "1.0 2 ▁uh", "* * <ALT_END>"],
         ["* * <ALT_BEGIN>", "1.0 2.0 um", "* * <ALT>", "1.0 2 uh", "* * <ALT_END>"]),
    ],
)  # fmt: skip
def test_the_ctm_of_nemo_kaldi_and_sctk_keeps_its_columns(lines, expected, write):
    path = write("ctm", "".join(f"u1 1 {line}\n" for line in lines))
    assert rejoin(path, Marking("sentencepiece")) == [f"u1 1 {line}" for line in expected]


def test_a_long_pause_parts_a_word_and_is_counted(messages):
    lines = ["u 1 0.0 0.5 talo", "u 1 0.9 0.1 +n", "u 1 9.0 0.5 +lle"]
    assert rejoin(lines) == ["u 1 0.0 1.0 talon", "u 1 9.0 0.5 lle"]
    assert "pause of over 2 s: 1" in messages()
    assert rejoin(lines, max_pause=10) == ["u 1 0.0 9.5 talonlle"]


def test_silence_and_noise_stand_alone_and_bytes_become_letters():
    assert rejoin(["talo <sil> +n [noise] +lle"]) == ["talo <sil> n [noise] lle"]
    assert rejoin(["▁h <0xC5> <0x91> s"], Marking("sentencepiece")) == ["hős"]


@pytest.mark.parametrize(
    ("line", "expected"),
    [
        ("▁ház ak (a-1)", "házak (a-1)"),
        ("r 1 anna 0.5 2.0 <O,F> ▁ház ak", "r 1 anna 0.5 2.0 <O,F> házak"),
        ('{"audio_filepath": "x/a.wav", "text": "?", "pred_text": "▁ház ak"}', "a házak"),
    ],
)
def test_other_formats_are_told_and_their_fields_join_no_word(line, expected):
    assert rejoin([line], Marking("sentencepiece")) == [expected]


def test_lists_and_dicts_are_rejoined_and_checked_as_files_are(tmp_path):
    assert rejoin([["ház", "+ak"], "", "a kert +ek"]) == ["házak", "", "a kertek"]
    assert rejoin({7: ["ház", "+ak"], "b": ""}) == {7: "házak", "b": ""}
    lists = {"u": ["ház +ak", "há +zak", "ház ak"]}
    assert rejoin(lists, line_format="nbest", merge=True) == {"u": ["házak", "ház ak"]}
    with pytest.raises(InputError, match="--marking"):
        rejoin({"u": "ház+ ak " * 10})
    write_rejoined(
        {"u": "ház +ak"}, tmp_path / "out", vocabulary={"ház"}, unknown_words=tmp_path / "new"
    )
    assert [(tmp_path / name).read_text("utf-8") for name in ("out", "new")] == [
        "u házak\n",
        "házak\t1\n",
    ]


def test_no_output_replaces_an_input(write):
    units, known = write("units", "ház +ak\n"), write("known", "ház\n")
    for output, unknown_words in ((units, None), ("-", known), ("-", units)):
        with pytest.raises(InputError, match="also an input"):
            write_rejoined(units, output, vocabulary=known, unknown_words=unknown_words)


def test_a_ctm_file_gives_the_same_words_in_any_order(write):
    lines = [
        f"{name} 1 {start}.0 1.0 {unit}"
        for name in "ab"
        for start, unit in enumerate(["h", "+á", "+z"])
    ]
    for seed in range(10):
        shuffled = random.Random(seed).sample(lines, len(lines))
        assert sorted(rejoin(write("ctm", "\n".join(shuffled)))) == [
            "a 1 0.0 3.0 ház",
            "b 1 0.0 3.0 ház",
        ]


@pytest.mark.parametrize("style", STYLES)
def test_a_long_channel_is_written_as_it_comes_with_the_same_words(style, monkeypatch):
    monkeypatch.setattr(ctm, "_HELD_UNITS", 8)
    marking, dice = Marking(style), random.Random(1)
    units = marking.sentence(
        [marking.mark(["a", "b", "c"][: dice.randint(1, 3)]) for _ in range(60)]
    )
    lines = [f"u 1 {start}.0 1.0 {unit}" for start, unit in enumerate(units)]
    rejoiner = Rejoiner(marking)
    stream = ctm.CtmRejoiner("ctm", rejoiner, streaming=True)
    early = [word for line in enumerate(lines) for word in stream.feed([line])]
    assert len(early) > 50
    assert (early + stream.finish(), rejoiner.faults) == (rejoin(lines, marking), 0)


def test_a_piped_ctm_is_answered_before_it_ends_and_without_numba():
    command = [sys.executable, "-X", "importtime", "-m", "lm_builder", "rejoin", "--format", "ctm"]
    pipes = dict.fromkeys(("stdin", "stdout", "stderr"), subprocess.PIPE)
    with subprocess.Popen(command, encoding="utf-8", **pipes) as process:
        process.stdin.write("a 1 0.0 0.5 ház\na 1 0.5 0.5 +ak\nb 1 0.0 0.5 kert\n")
        process.stdin.flush()
        assert process.stdout.readline() == "a 1 0.0 1.0 házak\n"
        _, errors = process.communicate("a 1 1.0 0.5 +ban\n")
    assert "line 4: the words of 'a' up to here are already written" in errors
    assert "numba" not in errors


def test_command_counts_faults_and_lists_made_up_words(cli, write):
    known = write("known.txt", "A házak, kert.\n")
    result = cli(
        "rejoin", "--marking", "both", "--vocabulary", known,
        stdin="a ház+ +ak kert+ +ak\nkert +ak ház+\n",
    )  # fmt: skip
    assert result.stdout == "a házak kertak\nkertak ház\n"
    assert "markers: 2" in result.stderr
    assert result.stderr.endswith("2 of 4\nkertak\t2\nház\t1\n")
