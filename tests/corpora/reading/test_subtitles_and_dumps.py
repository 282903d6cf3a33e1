import contextlib
import json
import unicodedata

import numpy as np
import pyarrow
import pytest
from hypothesis import given
from hypothesis import strategies as st
from pyarrow import parquet

from corpora.corpus import read_corpus
from corpora.normalize import Normalizer
from corpora.reading.formats.readers import read_in_format
from corpora.reading.in_memory import as_source
from corpora.support.errors import InputError
from corpora.support.files import write_text

SENTENCES = ["jó reggelt", "ő nem jött", "három ház"]
ARTICLE = {"id": "7", "revid": "9", "url": "https://hu.wikipedia.org/wiki?curid=7", "title": "A&B"}
SAMPLES = {
    "a.trn": "Jó reggelt (a-010)\nő [noise] nem jött (a-011)\nhárom { ház / háza } (b-001)\n",
    "a.stm": ";; a comment\nrec A anna 0.0 1.5 <o,f0,female> Jó reggelt\n"
    "rec A gap 1.5 2.0 ignore_time_segment_in_scoring\n"
    "rec A anna 2.0 3.5 ő nem jött\nrec A béla 3.5 4 három ház\n",
    "a.ctm": "".join(
        f"u{number} 1 {place}.0 0.5 {word} 0.9\n"
        for number, sentence in enumerate(SENTENCES)
        for place, word in enumerate(sentence.split())
    ),
    "a.srt": "1\n00:00:01,000 --> 00:00:02,500\n{\\an8}<i>Jó\nreggelt!</i>\n\n"
    "2\n00:00:03,000 --> 00:00:04,000 X1:40\n♪ [ajtó\ncsapódik] ♪\n\n"
    '3\n00:00:04,000 --> 00:00:06,000\n- ANNA: Ő nem jött.\n- <font size="2">Három</font> ház.\n',
    "a.vtt": "WEBVTT - a film\nKind: captions\n\nSTYLE\n::cue { color: red }\n\n"
    "opening\n00:01.000 --> 00:02.500 align:start\n<v Anna Kiss>Jó&nbsp;reggelt!\n\n"
    "NOTE checked\nby nobody\n\n00:03.000 --> 00:04.000\nŐ <c.loud>nem</c> jött (nevet)\n\n"
    "the end\n00:05.000 --> 00:06.000\nHárom ház\n",
    "rolling.vtt": "WEBVTT\n\n00:00:00.000 --> 00:00:02.000\n \njó<00:00:01.000><c> reggelt</c>\n\n"
    "00:00:02.000 --> 00:00:02.010\njó reggelt\n \n\n"
    "00:00:02.010 --> 00:00:04.000\njó reggelt\nő<00:00:03.000><c> nem jött</c>\n\n"
    "00:00:04.000 --> 00:00:06.000\nő nem jött\nhárom ház\n",
    "wiki_00": '<doc id="7" url="https://hu.wikipedia.org/wiki?curid=7" title="A&amp;B">\nA&B\n\n'
    "Jó reggelt!\nŐ &quot;nem&quot; jött.\n\n</doc>\n"
    '<doc id="8" url="?curid=8" title="Ház">\nHáz\n\nSection::::Története.\nHárom ház\n</doc>\n',
    "wiki_01": json.dumps({**ARTICLE, "text": "A&amp;B\n\nJó reggelt!\nŐ nem jött."})
    + f"\n{json.dumps({**ARTICLE, 'text': ''})}\n{json.dumps({**ARTICLE, 'text': 'Három ház'})}\n",
}
WAYS_TO_SAVE = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: f"\n\n{text}\n \n",
    "padded": lambda text: text.replace("\n", " \n"),
    "no final newline": str.rstrip,
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
}


def sentences(source, *layout):
    lines = "".join(block.text for block in read_in_format(source, *layout))
    return list(filter(None, Normalizer().normalize(lines).split("\n")))


def saved(folder, name, content):
    write_text(folder / name, content)
    return folder / name


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("name", SAMPLES)
def test_ids_times_and_markup_are_no_words(tmp_path, name, way):
    assert sentences(saved(tmp_path, name, WAYS_TO_SAVE[way](SAMPLES[name]))) == SENTENCES


@pytest.mark.parametrize("name", ["a.trn", "a.srt", "a.vtt", "wiki_00"])
def test_files_may_be_joined_and_packed(tmp_path, name):
    joined = f"{SAMPLES[name]}\ufeff{SAMPLES[name]}"
    assert sentences(saved(tmp_path, f"{name}.zst", joined)) == SENTENCES * 2


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "wiki_00", "wiki_01"])
def test_what_cannot_be_mistaken_needs_no_name(name):
    assert sentences(as_source(SAMPLES[name].splitlines())) == SENTENCES


@pytest.mark.parametrize("layout", ["trn", "stm", "ctm"])
def test_a_transcript_under_another_name_is_refused_until_its_format_is_set(tmp_path, layout):
    path = saved(tmp_path, "a.txt", SAMPLES[f"a.{layout}"])
    with pytest.raises(InputError, match=f"format: {layout}"):
        sentences(path)
    assert sentences(path, layout) == SENTENCES


def test_a_number_that_is_said_is_no_cue_number(tmp_path):
    cue = "00:00:01,000 --> 00:00:02,000\n"
    assert sentences(saved(tmp_path, "a.srt", f"1\n{cue}42\n\n2\n{cue}7\n")) == ["42", "7"]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.srt", SAMPLES["a.srt"].replace("03,000", "o3,000"), "line 7: expected times"),
        ("a.srt", "Jó reggelt\n", "line 1: .*--format text"),
        ("wiki_00", SAMPLES["wiki_00"] + "stray\n", "line 14: expected WikiExtractor"),
        ("a.parquet", "version https://git-lfs.github.com/spec/v1\n", "git lfs pull"),
        ("a.parquet", "", "not a whole Parquet file"),
    ],
    ids=lambda value: value[:12],
)
def test_a_fault_is_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        sentences(saved(tmp_path, name, content))


@pytest.mark.parametrize("name", ["a.srt", "a.vtt", "wiki_00", "wiki_01"])
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(name, data):
    content = SAMPLES[name]
    start = data.draw(st.integers(0, len(content)))
    scrap = data.draw(st.text('\n <>"{}[]-:1', max_size=3))
    damaged = content[:start] + scrap + content[start + data.draw(st.integers(0, 12)) :]
    with contextlib.suppress(InputError):
        assert len(sentences(as_source(damaged.split("\n")))) <= damaged.count("\n") + 4


def write_parquet(path, **columns):
    parquet.write_table(pyarrow.table(columns), path, row_group_size=2, compression="zstd")
    return path


@pytest.mark.parametrize(
    ("columns", "column"),
    [
        ({"id": ["a", "b", "c"], "text": ["Jó reggelt!\n\nŐ nem jött.", None, "Három ház"]}, None),
        ({"audio": [{"bytes": b"\0", "path": "a.mp3"}] * 3, "sentence": SENTENCES}, None),
        ({"content": pyarrow.array(SENTENCES, pyarrow.large_string()), "n": [1, 2, 3]}, None),
        ({"text": ["x"] * 3, "Raw": pyarrow.array(SENTENCES).dictionary_encode()}, "raw"),
        ({"translation": [{"en": "x", "hu": text} for text in SENTENCES]}, "translation.hu"),
    ],
)
def test_parquet_as_data_sets_come(tmp_path, columns, column):
    assert sentences(write_parquet(tmp_path / "a.parquet", **columns), None, column) == SENTENCES


def test_parquet_without_a_clear_column_names_those_that_it_has(tmp_path):
    path = write_parquet(tmp_path / "a.parquet", raw=["a"], said=["b"], tokens=[["c"]])
    with pytest.raises(InputError, match=r"set `column` to one of raw, said$"):
        sentences(path)


def test_a_fault_in_parquet_is_named_with_its_row(tmp_path):
    path = write_parquet(tmp_path / "a.parquet", text=["a\nb", "c", "d" * 2000])
    with pytest.raises(InputError, match="line 3: a word has 2,000"):
        read_corpus([path], Normalizer())


def test_a_document_has_paragraphs_and_an_utterance_has_none():
    records = [{"text": "Jó reggelt\n\nŐ nem jött"}, {"text": "három\nház", "duration": 1.5}]
    assert sentences(as_source(records), "jsonl") == SENTENCES


@pytest.mark.parametrize(
    "given",
    [
        SENTENCES,
        np.array(SENTENCES),
        [f"{sentence}\r\n" for sentence in SENTENCES],
        [sentence.split() for sentence in SENTENCES],
        [sentence.replace(" ", "\n") for sentence in SENTENCES],
        dict(zip("abc", SENTENCES, strict=True)),
    ],
)
def test_lines_in_memory_are_read_as_a_file_is(given):
    assert sentences(as_source(given)) == SENTENCES


@pytest.mark.parametrize(
    ("given", "message"),
    [
        (["a", 3], "text, line 2: expected a string"),
        ([b"a"], "line 1: expected a string"),
        (["a", "b\0"], "line 2: .* is not text"),
        ("a\nb", "a string names a file"),
        (None, "not NoneType"),
        (["utt1 jó reggelt", "utt2 ő nem jött"], "format: kaldi"),
    ],
)
def test_lines_in_memory_are_checked_as_a_file_is(given, message):
    with pytest.raises(InputError, match=message):
        sentences(as_source(given))
