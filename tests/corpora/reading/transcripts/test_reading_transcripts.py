import contextlib

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.reading.transcripts.alternations import readings
from corpora.reading.transcripts.ids import Evidence, guess_ids
from corpora.reading.transcripts.reader import read_transcripts, transcript_sentences
from corpora.support.errors import InputError

SAID = {"a-01": "jó reggelt", "b-02": "ő nem jött"}
SAMPLES = {
    "kaldi": "a-01 jó reggelt\nb-02\tő nem jött\n",
    "trn": ";; note\njó reggelt (a-01)\nő nem jött (b-02 -1093)\n",
    "ctm": ";; note\na-01 1 0.5 0.2 reggelt\na-01 1 0.1 0.3 jó NA lex NA\na-01 1 0.7 0.1 <eps> 1\n"
    "b-02 A 0.0 0.1 ő -6.7\nb-02 A 0.1 0.1 nem 2.8\nb-02 A 0.2 0.1 jött 0.9 lex anna\n",
    "jsonl": '{"audio_filepath": "/data/a-01.wav", "text": "jó reggelt"}\n'
    '{"audio_filepath": "C:\\\\data\\\\b-02.wav", "text": "ő nem jött"}\n',
    "csv": "id;speaker;text\na-01;a;jó reggelt\nb-02;b;ő nem jött\n",
    "tsv": "client_id\tpath\tsentence\na\ta-01.mp3\tjó reggelt\nb\tb-02.mp3\tő nem jött\n",
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("transcripts") / "said"

    def run(content, layout=None, encoding="utf-8", **options):
        path.write_bytes(content.encode(encoding))
        return read_transcripts(path, layout, encoding=encoding, **options)

    return run


def texts(transcripts):
    return {name: utterance.text for name, utterance in transcripts.utterances.items()}


@pytest.mark.parametrize("layout", SAMPLES)
def test_each_format_is_told_and_read_however_it_was_saved(layout, read):
    content = SAMPLES[layout]
    as_windows = "\ufeff" + content.replace("\n", "\r\n") + "\r\n"
    for found in (
        read(content),
        read(content, layout),
        read(as_windows),
        read(content.rstrip(), encoding="utf-16"),
        read(content, encoding="latin2"),
        read_transcripts(content.splitlines(keepends=True)),
    ):
        assert (found.layout, found.has_ids, texts(found)) == (layout, True, SAID)


@pytest.mark.parametrize(
    "source",
    [
        SAID,
        {name: text.split() for name, text in SAID.items()},
        [{"id": name, "text": text} for name, text in SAID.items()],
    ],
)
def test_data_in_memory_is_read_as_a_file_is(source):
    assert texts(read_transcripts(source)) == SAID


@pytest.mark.parametrize(
    ("content", "column"),
    [
        ("Duration,Utterance ID,Text\n1,a-01,jó reggelt\n2,b-02,ő nem jött\n", None),
        ('"id"\t"text"\n"a-01"\t"jó reggelt"\n"b-02"\t"ő nem jött"\n', None),
        ("Export of May\n\nfájl;text\na-01;jó reggelt\n;\nb-02;ő nem jött\n", None),
        ("a-01|jó reggelt\nb-02|ő nem jött\n", "2"),
    ],
)
def test_tables_as_spreadsheets_save_them(content, column, read):
    assert texts(read(content, column=column)) == SAID


@pytest.mark.parametrize("layout", SAMPLES)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(layout, data):
    content = SAMPLES[layout]
    start = data.draw(st.integers(0, len(content)))
    inserted = data.draw(st.text('\t\n ",;{}()/*.-1e', max_size=3))
    lines = (content[:start] + inserted + content[start + data.draw(st.integers(0, 9)) :]).split(
        "\n"
    )
    for stated in (layout, None):
        with contextlib.suppress(InputError):
            found = read_transcripts(lines, stated).utterances
            assert all(name == entry.name != "" for name, entry in found.items())


def test_sentences_without_ids_are_numbered():
    for source in (["a b", "", "c"], [["a", "b"], [], ["c"]]):
        found = read_transcripts(source)
        assert (found.has_ids, texts(found)) == (False, {"1": "a b", "2": "", "3": "c"})


def test_a_manifest_gives_each_role_its_own_text(read):
    manifest = '{"audio_filepath": "a.wav", "text": "said", "pred_text": "heard"}\n'
    assert texts(read(manifest)) == {"a": "said"}
    assert texts(read(manifest, role="hypothesis")) == {"a": "heard"}
    assert texts(read(manifest, role="hypothesis", column="text")) == {"a": "said"}


def test_files_of_one_name_and_parts_of_one_file_get_ids_of_their_own():
    parts = [("x/1.wav", 0), ("y/1.wav", 0), ("2.wav", 0), ("2.wav", 7.5)]
    rows = [{"audio_filepath": path, "offset": offset, "text": "a"} for path, offset in parts]
    assert list(read_transcripts(rows).utterances) == ["x/1.wav", "y/1.wav", "2", "2-7.500"]


def test_stm_gives_speakers_and_times_and_keeps_labels_out_of_the_text(read, tmp_path):
    stm = "r 1 anna 0.5 2 <O,F> jó { um / @ }\nr 1 gap 2 3.0 ignore_time_segment_in_scoring\n"
    first, _ = read(stm).utterances.values()
    assert (first.text, first.speaker, first.span) == ("jó um", "anna", ("r", "1", 0.5, 2))
    (tmp_path / "stm").write_text(stm, encoding="utf-8")
    assert list(transcript_sentences(tmp_path / "stm", "utf-8", "stm")) == [(1, "jó um")]


def test_alternations_give_every_reading(read):
    [said] = read("a { b / { c d / @ } } e / f (u1)").utterances.values()
    assert readings(said, "") == ["a b e / f", "a c d e / f", "a e / f"]
    ctm = ["0.1 0.2 a", "* * <ALT_BEGIN>", "1.0 1 um", "* * <ALT>", "1.0 1 uh", "* * <ALT_END>"]
    [said] = read_transcripts([f"u 1 {line}" for line in ctm]).utterances.values()
    assert readings(said, "") == ["a um", "a uh"]


def test_nbest_lists_are_ranked_by_number():
    for source in (["u-10 c", "u-2 b", "u-1 a"], {"u": ["a", ["b"], "c"]}):
        lists = read_transcripts(source, "nbest")
        [places] = lists.ranked().values()
        assert [entry.text for entry in lists.entries.take(places)] == ["a", "b", "c"]


@pytest.mark.parametrize(
    ("lines", "evidence"),
    [
        (["utt1 a", "utt2 b"], Evidence.CLEAR),
        (["001 a", "002 b"], Evidence.CLEAR),
        (["u1 a"], Evidence.LIKELY),
        (["2 a", "1 b"], Evidence.LIKELY),
        (["1990 volt", "25 éves"], Evidence.DOUBTFUL),
        (["anna-one a", "anna-two b"], Evidence.DOUBTFUL),
        (["1990 volt"], Evidence.NONE),
        (["a ház", "mp3 lejátszó"], Evidence.NONE),
    ],
)
def test_the_evidence_for_ids(lines, evidence):
    assert guess_ids(lines).evidence is evidence


@pytest.mark.parametrize("lines", [["so it goes (laughs)"], ["1 2 3 4 5", "1 7 8 9 0"], []])
def test_plain_sentences_are_no_other_format(lines):
    assert read_transcripts(lines).layout == "text"


@pytest.mark.parametrize(
    ("source", "layout", "message"),
    [
        (["u1 a", "u1 b"], "kaldi", "line 2: the id 'u1' is also on line 1"),
        (["anna-one a", "anna-two b"], None, "may be an id"),
        (["a (u1)", "b"], "trn", r"line 2: expected `words \(ID\)`"),
        (["a (u1)", "b (u2) c", "d (u3)"], None, "line 2: expected `words"),
        (["// note", '{"text": "a"}', '{"text": "b"}'], None, "line 1: not JSON"),
        (["file,words", "a.wav,x y"], None, "set `column` to one of file, words"),
        (["a { b / c (u1)"], "trn", "not closed"),
        (["r 1 anna 0,5 2 a"], "stm", "line 1: expected RECORDING"),
        (["u 1 0.1 0.2 two words"], "ctm", "line 1: expected UTTERANCE"),
        ([{"id": "u", "text": "a"}, {"text": "b"}], None, "some have none"),
        ([{"words": "a"}], None, "key 'text'"),
        ({"u": ["a b", "a c"]}, None, "format nbest"),
        ({"u": None}, None, "expected a string"),
        (7, None, "expected a file name"),
        (["a"], "srt", "unknown format"),
    ],
)
def test_a_fault_is_named(source, layout, message):
    with pytest.raises(InputError, match=message):
        read_transcripts(source, layout)
