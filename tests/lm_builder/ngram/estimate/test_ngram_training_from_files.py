import gzip

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.errors import InputError
from corpora.tokens import TokenText
from lm_builder.ngram.estimate.from_file import train_ngram
from lm_builder.ngram.formats import fields, unit_text
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.unit_text import read_units
from tests.lm_builder.ngram import plain_ngrams as plain

CLEAN = "ház +ak +ban\nKert ház\nház +ak\n"


def train(folder, content, name="text", **options):
    (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
    train_ngram(folder / name, folder / "lm.arpa", **{"order": 3, **options})
    return (folder / "lm.arpa").read_text("utf-8")


@pytest.mark.parametrize(
    "content",
    [
        "\ufeff" + CLEAN.replace("\n", "\r\n"),
        CLEAN.replace("\nK", "\n\ufeffK"),
        CLEAN.rstrip(),
        CLEAN.replace(" ", "\u00a0"),
        "\n" + CLEAN.replace("\n", " \n\t\n").replace(" ", " \t"),
        "".join(f"<s> {line} </s>\n" for line in CLEAN.splitlines()),
    ],
)
def test_files_as_users_save_them(tmp_path, content):
    assert train(tmp_path, content) == train(tmp_path, gzip.compress(CLEAN.encode()), "text.gz")


@given(st.lists(st.lists(st.text("ab\u200b\u200cő+", min_size=1), min_size=1), min_size=1))
def test_units_are_taken_as_they_are(tmp_path_factory, sentences):
    path = tmp_path_factory.getbasetemp() / "units"
    path.write_text("\n".join(map(" ".join, sentences)), "utf-8")
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(unit_text, "_BLOCK_BYTES", 16)
        text = read_units(path)
    assert list(text) == sentences
    assert text.vocabulary == TokenText.from_sentences(sentences).vocabulary


def test_no_unit_holds_white_space():
    spaces = [chr(code) for code in range(0x10000) if chr(code).isspace() and code != 13]
    model = train_ngram([f"ház{space}kert" for space in spaces], order=2, units=["fa\xa07"])
    assert model.units[3:] == ["fa", "ház", "kert"]


def test_a_stated_format_and_lines_in_memory_give_the_same_model(tmp_path):
    expected, sentences = train(tmp_path, CLEAN), CLEAN.splitlines()
    kaldi = "".join(f"utt{number} {line}\n" for number, line in enumerate(sentences))
    assert train(tmp_path, kaldi, format="kaldi") == expected
    for in_memory in (sentences, [line.split() for line in sentences]):
        train_ngram(in_memory, tmp_path / "memory.arpa", order=3)
        assert (tmp_path / "memory.arpa").read_text("utf-8") == expected


@pytest.mark.parametrize("block_bytes", [1, 1000])
def test_reserved_tokens_are_reported_with_their_line(tmp_path, caplog, monkeypatch, block_bytes):
    monkeypatch.setattr(unit_text, "_BLOCK_BYTES", block_bytes)
    entries = plain.parse_arpa(train(tmp_path, "a\n\nház <unk> kert\nb <s> c </s>\n"))
    assert {("ház", "<unk>", "kert"), ("b", "c", "</s>")} <= entries.keys()
    assert "Dropped 2 <s> and </s>" in caplog.messages[-2]
    assert "line 4" in caplog.messages[-2]
    assert "line 3" in caplog.messages[-1]


def test_listed_units_get_the_uniform_share_and_no_unit_is_pruned(tmp_path):
    (tmp_path / "units").write_text("<unk> 0\n+ok 1\nház 2\n", "utf-8")
    entries = plain.parse_arpa(train(tmp_path, CLEAN, units=tmp_path / "units", prune=[1]))
    assert entries["+ok",] == entries["<unk>",]
    assert ("Kert",) in entries
    assert ("Kert",) not in plain.parse_arpa(train(tmp_path, CLEAN, prune=[1]))


def test_a_very_long_unit_and_a_very_long_line(tmp_path):
    train(tmp_path, "x" * 100_000 + " a b" * 300_000)
    assert "x" * 100_000 in read_arpa(tmp_path / "lm.arpa").units


def test_a_large_vocabulary_gives_the_same_file_or_is_refused(tmp_path, monkeypatch):
    content = "\n".join(map(" ".join, plain.random_sentences(1, 100)))
    expected = train(tmp_path, content, prune=[1])
    monkeypatch.setattr(fields, "_MANY_UNITS", 4)
    assert train(tmp_path, content, prune=[1]) == expected
    with pytest.raises(InputError, match=r"a vocabulary of over .* needs 251M"):
        train(tmp_path, content, memory="250M")


def test_an_order_that_kenlm_cannot_load_gets_advice(tmp_path, caplog):
    train(tmp_path, CLEAN, order=6)
    assert "MAX_ORDER" not in caplog.text
    train(tmp_path, CLEAN, order=10)
    assert "MAX_ORDER=10" in caplog.text
    assert read_arpa(tmp_path / "lm.arpa").order == 10


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        ("", {}, "holds no text"),
        ("\n <s> </s>\n", {}, "holds no text"),
        ("a\nház\n".encode("latin2"), {}, "line 2: not UTF-8"),
        (plain.format_arpa({("a",): (0, 0)}), {}, "an ARPA model, not text"),
        ("utt1 ház +ak\nutt2 kert\n", {}, "--format kaldi"),
        ('{"text": "ház +ak"}\n', {}, "--format jsonl"),
        (CLEAN, {"format": "kaldo"}, "unknown format"),
        (CLEAN, {"order": 1000}, "order must be"),
        (CLEAN, {"prune": [0, 0, 1, 1]}, "4 counts for order 3"),
        (CLEAN, {"prune": [0, 1], "max_ngrams": 9}, "keep one"),
        (CLEAN, {"dev": "dev"}, "add --max-ngrams"),
        (CLEAN, {"memory": "lots"}, "not a size"),
        (CLEAN, {"units": "missing"}, "no such file"),
    ],
)
def test_bad_input_leaves_no_output(tmp_path, content, options, message):
    with pytest.raises(InputError, match=message):
        train(tmp_path, content, **options)
    assert [path.name for path in tmp_path.iterdir()] == ["text"]


def test_the_text_is_never_overwritten(tmp_path):
    with pytest.raises(InputError, match="also an input"):
        train(tmp_path, CLEAN, name="lm.arpa")


def test_the_command_works_in_a_pipe(cli, tmp_path):
    result = cli("ngram", "train", "-", "-o", "-", "--order", 3, "--prune", "0,1", stdin=CLEAN)
    assert result.stdout == train(tmp_path, CLEAN, prune=[0, 1])
    assert (
        "counts such as" in cli("ngram", "train", "-", "-o", "-", "--prune", "x", status=2).stderr
    )


def test_a_size_budget_keeps_listed_units(tmp_path):
    for name, seed, count in (("text", 1, 300), ("dev", 2, 50)):
        content = "\n".join(map(" ".join, plain.random_sentences(seed, count)))
        (tmp_path / name).write_text(content, "utf-8")
    (tmp_path / "units").write_text("unseen\n")
    options = {"dev": tmp_path / "dev", "units": tmp_path / "units", "max_ngrams": 150}
    train_ngram(tmp_path / "text", tmp_path / "lm.arpa", **options)
    model = read_arpa(tmp_path / "lm.arpa")
    assert 140 <= model.ngrams <= 150
    assert "unseen" in model.units


def test_decomposed_accents_are_kept_and_pointed_out(tmp_path, caplog):
    assert {("ha\u0301z",), ("ház",)} <= plain.parse_arpa(train(tmp_path, "ház ha\u0301z\n")).keys()
    assert "not in NFC" in caplog.text
