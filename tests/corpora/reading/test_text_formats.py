import contextlib
import csv
import gzip
import io
import json
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.corpus import read_corpus
from corpora.normalize import Normalizer
from corpora.reading.demo.texts import DEMO_TEXTS
from corpora.reading.formats.mistaken import other_format
from corpora.reading.formats.sentences import TextFormat
from corpora.reading.word_counts import read_word_counts
from corpora.support.errors import InputError

SENTENCES = ["jó reggelt", "ő nem jött", "három ház"]
DEMO_LINES = DEMO_TEXTS["demo"].read_text(encoding="utf-8").splitlines()


def token(number, form, misc="_", lemma="_"):
    return f"{number}\t{form}\t{lemma}\tX\t_\t_\t0\troot\t_\t{misc}\n"


def supervisions(*texts):
    return {"supervisions": [{"recording_id": "r", "text": text} for text in texts]}


SAMPLES = {
    "text": (None, "Jó reggelt!\nŐ nem jött.\nHárom ház\n"),
    "kaldi": ("kaldi", "spk1-001 Jó reggelt\nspk1-002\tŐ nem jött\nspk2-001 három ház\n"),
    "common voice": (
        "tsv",
        "path\tsentence_id\tsentence\tage\n"
        'a.mp3\t1\t"Jó reggelt\t\nb.mp3\t2\tŐ nem" jött\t\nc.mp3\t3\thárom ház\t\n',
    ),
    "csv": ("csv", 'id,text\n1,"Jó, reggelt"\n2,"Ő ""nem""\njött"\n3,három ház\n'),
    "excel": ("csv", "Jegyzék;;\nId;Text;\n1;Jó, reggelt;\n;;\n2;Ő nem jött;\n3;három ház;\n"),
    "nemo": ("jsonl", "".join(json.dumps({"duration": 1, "text": s}) + "\n" for s in SENTENCES)),
    "lhotse": (
        "jsonl",
        json.dumps(supervisions(*SENTENCES[:2]))
        + '\n{"id": "silent", "recording_id": "r"}\n'
        + json.dumps(
            {"tracks": [{"cut": {"type": "PaddingCut"}}, {"cut": supervisions(SENTENCES[2])}]}
        )
        + "\n",
    ),
    "conllu": (
        "conllu",
        f"# text = Jó reggelt!\n{token(1, 'not')}{token(2, 'this')}\n"
        f"{token(1, 'Ő')}{token('1.1', 'van')}{token('2-3', 'nem')}{token(2, 'n')}{token(3, 'em')}"
        f"{token(4, 'jött')}\n{token(1, 'há', 'SpaceAfter=No')}{token(2, 'rom')}{token(3, 'ház')}",
    ),
    "conllu plus": (
        "conllu",
        "# global.columns = FORM UPOS\nJó\tADJ\nreggelt\tNOUN\n\n"
        "Ő\tPRON\n#\tSYM\nnem\tADV\njött\tVERB\n\n# a comment\nhárom\tNUM\nház\tNOUN\n",
    ),
}
WAYS_TO_SAVE = {
    "clean": lambda text: text,
    "windows": lambda text: "\ufeff" + text.replace("\n", "\r\n"),
    "blank lines": lambda text: f"\n\n{text}\n \n",
    "no final newline": str.rstrip,
    "decomposed": lambda text: unicodedata.normalize("NFD", text),
    "joined to itself": lambda text: f"{text}\n\ufeff{text.removeprefix('Jegyzék;;')}",
}


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    path = tmp_path_factory.mktemp("formats") / "corpus"

    def sentences(content, layout, column=None):
        path.write_bytes(content.encode())
        corpus = read_corpus([path], Normalizer(), TextFormat(format=layout, column=column))
        return [" ".join(words) for words in corpus.sentences]

    return sentences


@pytest.mark.parametrize("way", WAYS_TO_SAVE)
@pytest.mark.parametrize("name", SAMPLES)
def test_every_format_gives_the_same_sentences(read, name, way):
    layout, content = SAMPLES[name]
    copies = 2 if way == "joined to itself" else 1
    assert read(WAYS_TO_SAVE[way](content), layout) == SENTENCES * copies


@pytest.mark.parametrize(
    ("layout", "column", "content"),
    [
        ("csv", "Szöveg", "text,szöveg\nx,ház\n"),
        ("csv", None, "text\nház\n"),
        ("tsv", 2, "a.wav\tház\tx\n"),
        ("tsv", "2", "path\tsentence\na.wav\tház\n"),
        ("jsonl", "pred_text", '{"text": "x", "pred_text": "ház"}\n'),
        ("conllu", "lemma", token(1, "házak", lemma="ház")),
    ],
)
def test_column_chooses_the_text(read, layout, column, content):
    assert read(content, layout, column) == ["ház"]


@pytest.mark.parametrize(
    ("content", "expected"),
    [
        ("1;Igen, jövök.\n", ["igen jövök"]),
        ("1;Igen,jövök.\n2;Nem.\n3;Jó.\n", ["igen jövök", "nem", "jó"]),
        ("sep=;\n1;3,5 kg\n", ["3,5 kg"]),
        ("1,Igen; jövök.\n", ["igen jövök"]),
        ('1;"Igen,jövök."\n', ["igen jövök"]),
        ("1\tIgen,jövök.\n", ["igen jövök"]),
        ("LJ001-0001|Printing, in the only sense\n", ["printing in the only sense"]),
        ('LJ1|"Open, it\nLJ2|ends" here\nLJ3|"a | b"\n', ["open it", "ends here", "a | b"]),
    ],
)
def test_a_table_with_no_header_gives_the_whole_cell(read, content, expected):
    assert read(content, "csv", 2) == expected


@given(st.lists(st.text('aő ,;"\n\t', max_size=8), max_size=4), st.sampled_from(",;\t|"))
def test_csv_is_read_as_the_csv_module_writes_it(read, cells, delimiter):
    written = io.StringIO()
    csv.writer(written, delimiter=delimiter).writerows([("id", "text"), *enumerate(["a", *cells])])
    expected = [" ".join(Normalizer().words(cell)) for cell in ["a", *cells]]
    assert read(written.getvalue(), "csv") == list(filter(None, expected))


LONG = "a" * 2000


@pytest.mark.parametrize(
    ("layout", "column", "content", "message"),
    [
        ("csv", None, f'id,text\n\n1,"a\nb"\n2,{LONG}\n', "line 5: a word has 2,000"),
        (
            "jsonl",
            None,
            f'{json.dumps(supervisions("a", "b"))}\n\n{{"text":"{LONG}"}}',
            "line 3: a w",
        ),
        ("kaldi", None, f"u1 a\n\nu2 {LONG}\n", "line 3: a word"),
        ("csv", None, "id,text\n1,a\n2,b, c\n", "line 3: the row has 3 cells"),
        ("csv", None, 'id,text\n1,"a\n2,b\n', "line 2: not a CSV row"),
        ("csv", None, "id,words\n1,a\n", "set `column` to one of id, words"),
        ("csv", None, "kind,words\ntext,a\ntext,b\n", "line 1: no column is named"),
        ("csv", "sentense", "id,sentence\n1,a\n", "did you mean sentence"),
        ("csv", None, "text,sentence\na,b\n", "text and sentence may each hold"),
        ("csv", 2, "1;3,5 kg\n", "the separator may be ',' or ';'"),
        ("csv", 0, "a,b\n", "columns count from 1"),
        ("tsv", None, "id,text\n1,a\n", "try `format: csv`"),
        ("tsv", None, "id\ttext\tage\n1\ta\nb\t30\n", "line 2: a line end parts this row"),
        ("jsonl", None, '{"text": "a"}\n{"text": "b"\n', "line 2: not JSON"),
        ("jsonl", None, '{"sentence": "a"}\n', "no key 'text'; set `column` to one of 'sentence'"),
        ("jsonl", None, '{"text": 3}\n', "not a string"),
        ("jsonl", None, '{"text": "\\ud800"}\n', "not text"),
        ("jsonl", None, "[1]\n", "expected a JSON object"),
        pytest.param("jsonl", None, "[" * 100_000, "nested too deeply", id="deep"),
        ("conllu", None, token(1, "a") + "2 b _\n", "line 2: expected 10 columns"),
        ("conllu", None, token("x", "a"), "line 1: 'x' is not a word number"),
        ("conllu", None, token(1, "a") + "\n" + token(2, "b"), "line 3: a sentence starts at"),
        ("conllu", None, "# text = a\n" + token(1, "a") + token(1, "b"), "line 3: word 1 follows"),
        ("conllu", "lema", token(1, "a"), "did you mean LEMMA"),
        ("counts", None, "3 ház\n", "trains segmenters only"),
        (None, "text", "ház\n", "`column` needs a `format`"),
    ],
    ids=lambda value: str(value)[:20],
)
def test_a_fault_is_named_with_its_true_line(read, layout, column, content, message):
    with pytest.raises(InputError, match=message):
        read(content, layout, column)


@pytest.mark.parametrize("name", SAMPLES)
@given(data=st.data())
def test_a_damaged_file_is_read_or_refused(read, name, data):
    layout, content = SAMPLES[name]
    start = data.draw(st.integers(0, len(content)))
    end = start + data.draw(st.integers(0, 12))
    damaged = (
        content[:start] + data.draw(st.text('\t\n\r",{}[]#-.1²\\', max_size=3)) + content[end:]
    )
    for stated in (layout, None):
        with contextlib.suppress(InputError):
            assert all(read(damaged, stated))


def each_line(template, count=30):
    return "".join(
        template.format(n=number, line=line) + "\n"
        for number, line in enumerate(DEMO_LINES[:count], 1)
    )


@pytest.mark.parametrize(
    ("content", "remedy"),
    [
        *((text, f"format: {layout}") for layout, text in SAMPLES.values() if layout),
        ("\n\\data\\\nngram 1=2\n\n\\1-grams:\n-0.3\ta\n", "ARPA model"),
        ('# exported today\n{"text": "jó"}\n', "format: jsonl"),
        ("utt1 jó reggelt\nutt2 ő nem jött\n", "format: kaldi"),
        (each_line("{n:04} {line}"), "format: kaldi"),
        (each_line("19-198-{n:04}\xa0{line}"), "format: kaldi"),
        (each_line("{n}\t{line}", 300), "format: tsv"),
        (each_line("clips/{n}.wav\t{line}\t2.5"), "format: tsv"),
        (each_line('clip{n}.wav,"{line}"'), "format: csv"),
        ("fájl,szöveg\n" + each_line('{n},"{line}"'), "format: csv"),
        ("12 a\n9 ház\n9 kert\n4 fa\n1 ő\n", "format: counts"),
    ],
    ids=lambda value: value[:20],
)
def test_another_format_is_not_taken_for_text_unless_forced(read, content, remedy):
    with pytest.raises(InputError, match=f"corpus: looks like .*{remedy}.*format: text"):
        read(content, None)
    assert read(content, "text")


@pytest.mark.parametrize(
    "content",
    [
        *(
            each_line(template, count)
            for count in (2, 30)
            for template in (
                "{n} {line}", "{n}. {line}", "{n}\t{line}", "1:{n} {line}", "3.{n}.\t{line}",
                "\t{line}\t", "–\t{line}", "19{n:02}-ben {line}", "2020-01-{n:02} {line}",
                "<w> {n} <w> {line}", "▁{n} {line}", "{n}+ {line}", "{{{line}}}",
            )
        ),
        each_line("{n} {line}", 500),
        "igen,nem\nalma,körte\nház,kert\n",
        "Igen, jövök\nNem, nem jövök\nTalán, ha ráérek\n",
        "Read this, text\nthat is a long, long sentence\nof words\n",
        "mp3 lejátszó\nB12 vitamin\n",
        "1 egy\n2 kettő\n3 három\n4 négy\n5 öt\n",
    ],
    ids=lambda value: value[:12],
)  # fmt: skip
def test_ordinary_text_is_never_refused(content):
    assert other_format(content) is None


def test_no_stretch_of_the_demo_text_is_refused():
    stretches = (DEMO_LINES[start : start + 3] for start in range(len(DEMO_LINES)))
    assert not any(other_format("\n".join(lines)) for lines in stretches)


@pytest.mark.parametrize(
    ("name", "layout", "sentences", "first_words"),
    [
        ("commonvoice-pl-validated-300.tsv", "tsv", 300, "inne kraje"),
        ("fi_tdt-dev-300.conllu", "conllu", 300, "the garden"),
        ("hu_nerkor-globalvoices_1.conllup", "conllu", 202, "libanon több"),
        ("kaldi-mini_librispeech.text", "kaldi", 38, "because you"),
        ("lhotse-mini_librispeech-supervisions.jsonl.gz", "jsonl", 38, "because you"),
        ("lhotse-lsmix-cuts.jsonl.gz", "jsonl", 14, "by this"),
    ],
)
def test_real_samples(data, read, name, layout, sentences, first_words):
    raw = (data / "formats" / name).read_bytes()
    content = (gzip.decompress(raw) if name.endswith(".gz") else raw).decode()
    found = read(content, layout)
    assert len(found) == sentences
    assert found[0].startswith(first_words)
    with pytest.raises(InputError, match=f"format: {layout}"):
        read(content, None)


def counts_in(folder, content):
    (folder / "counts").write_bytes(content.encode())
    words, counts = read_word_counts([folder / "counts"], Normalizer())
    return {word: count for word, count in zip(words, counts.tolist(), strict=True) if count}


@pytest.mark.parametrize(
    "content",
    [
        "7 1990\n2 ház\n1 Ház,\n0 fa\n4 <unk>\n5 !\n",
        "\ufeffword\tfrequency\r\n1990\t4\r\n\r\nha\u0301z 1990\t3",
    ],
)
def test_word_counts_stand_in_either_column_and_add_up(tmp_path, content):
    assert counts_in(tmp_path, content) == {"1990": 7, "ház": 3}


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("2 ház\nkert 3\n", "line 2: 'kert' is not a count"),
        ("ház 1,200\n", "line 1: '1,200' is not a count"),
        ("ház -1\n", "not a count"),
        ("2 ház\n\nkert\n", "line 3: expected a word and its count"),
        ("1 2\n", "only numbers"),
        (f"1 {LONG}\n", "line 1: a word has 2,000"),
        ("", "is empty"),
    ],
    ids=lambda value: value[:20],
)
def test_bad_word_counts_are_refused(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        counts_in(tmp_path, content)


def test_several_count_files_add_up_and_each_must_count_a_word(tmp_path):
    paths = [tmp_path / name for name in "abc"]
    for path, content in zip(paths, ["2 ház,kert\n7 <unk>\n", "kert 3\n", "0 fa\n"], strict=True):
        path.write_text(content, "utf-8")
    words, counts = read_word_counts(paths[:2], Normalizer())
    assert (list(words), counts.tolist()) == (["ház", "kert"], [2, 5])
    with pytest.raises(InputError, match="c: is empty"):
        read_word_counts(paths, Normalizer())


def test_word_counts_are_read_alike_over_many_blocks(tmp_path, monkeypatch):
    monkeypatch.setattr("corpora.reading.lines._BLOCK_BYTES", 8)
    content = "\n" * 9 + "word count\n1990 3\n1990 4\n\nház 1\nHáz 2\n"
    assert counts_in(tmp_path, content) == {"1990": 7, "ház": 3}
    with pytest.raises(InputError, match="line 16: 'count' is not a count"):
        counts_in(tmp_path, content + "word count\n")


@given(st.text("a1²- \t\n\xa0", max_size=12))
def test_damaged_word_counts_are_read_or_refused(tmp_path_factory, content):
    with contextlib.suppress(InputError):
        counts = counts_in(tmp_path_factory.getbasetemp(), content)
        assert all(word and count > 0 for word, count in counts.items())
