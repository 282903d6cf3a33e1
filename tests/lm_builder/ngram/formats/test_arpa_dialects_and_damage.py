import gzip
import random
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from corpora.support.errors import InputError
from corpora.support.files import open_input
from corpora.tokens import TokenText
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.arpa import lines, writer
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from tests.lm_builder.ngram import plain_ngrams as plain

TRAIN = [*plain.random_sentences(1, 25, 8), ["\\end\\", "no\u00a0break", "-1.5"]]
HELD_OUT = [*plain.random_sentences(2, 20, 10), *TRAIN]
UNITS = TokenText.from_sentences(TRAIN).vocabulary
ENTRIES = plain.kneser_ney(TRAIN, UNITS, 4)
ARPA = plain.format_arpa(ENTRIES)


def read(folder, content, **options):
    path = folder / "lm.arpa"
    path.write_bytes(content.encode() if isinstance(content, str) else content)
    return read_arpa(path, **options)


def scores_of(model):
    return model.log10_probabilities(TokenText.from_sentences(HELD_OUT))


DIALECTS = {
    "strict": ARPA,
    "bom and crlf": "\ufeff" + ARPA.replace("\n", "\r\n"),
    "no final newline": ARPA.rstrip(),
    "no blank lines": ARPA.replace("\n\n", "\n"),
    "blank lines and padding": ARPA.replace("\n", " \n\n\t"),
    "comments first": "made by a tool\n\n" + ARPA,
    "cmu-cambridge": "Beginning of data mark: \\data\\\nngram 1=nr  # number of 1-grams\n\n"
    "\\1-grams:\np_1 wd_1 bo_wt_1\n\n\\2-grams:\np_2 wd_1 wd_2\n\n\\end\\\n\n" + ARPA,
    "long comments": "# made by a tool\n" * 10_000 + ARPA + "\nthe end\n",
    "srilm comments": ARPA.replace(":\n", ":\n## a remark\n").replace("\nngram 1", "\n##\nngram 1"),
    "lines added by hand": re.sub(r"(ngram \d)=\d+", r"\1=1", ARPA),
    "varikn": ARPA.replace("\t", " ").replace("<unk>", "<UNK>"),
    "srilm": "\n" + ARPA.replace("\n0.0000000\t<s>", "\n-99\t<s>").replace("\t0.0000000\n", "\n"),
    "irstlm": re.sub(r"ngram (\d)=", r"ngram  \1=     ", ARPA),
    "exponents": re.sub(r"-\d\.\d{7}", lambda number: f"{float(number[0]):.8E}", ARPA),
    "infinity": ARPA.replace("\n0.0000000\t<s>", "\n-inf\t<s>"),
    "unsorted": plain.format_arpa(dict(random.Random(0).sample([*ENTRIES.items()], len(ENTRIES)))),
}


@pytest.mark.parametrize("dialect", DIALECTS)
def test_dialects_give_the_same_model(tmp_path, dialect):
    model = read(tmp_path, DIALECTS[dialect])
    assert sorted(model.units) == sorted(UNITS)
    assert scores_of(model) == pytest.approx(plain.sentence_scores(ENTRIES, HELD_OUT), abs=1e-5)


@given(st.randoms(use_true_random=True), st.floats(0.1, 1))
def test_missing_prefixes_and_suffixes_change_no_score(tmp_path_factory, chance, kept):
    entries = {g: v for g, v in ENTRIES.items() if len(g) in (1, 4) or chance.random() < kept}
    model = read(tmp_path_factory.getbasetemp(), plain.format_arpa(entries))
    expected = plain.sentence_scores(entries, HELD_OUT)
    assert scores_of(model) == pytest.approx(expected, abs=1e-5)
    state = model.start()
    for unit, score in zip(
        TokenText.from_sentences(HELD_OUT[:1], model.units).ids, expected, strict=False
    ):
        found, state = model.advance(state, unit)
        assert found == pytest.approx(score, abs=1e-5)


def test_a_closed_vocabulary_gives_unknown_units_what_kenlm_does(tmp_path):
    model = read(
        tmp_path, plain.format_arpa({g: v for g, v in ENTRIES.items() if "<unk>" not in g})
    )
    assert model.levels[0].log10_probability[0] == -100


def test_units_set_the_order_of_ids_and_must_match(tmp_path):
    units = [*UNITS[:3], *reversed(UNITS[3:])]
    model = read(tmp_path, ARPA, units=units)
    assert model.units == units
    assert scores_of(model) == pytest.approx(plain.sentence_scores(ENTRIES, HELD_OUT), abs=1e-5)
    for wrong in (units[:-1], [*units, "other"], [*units, units[-1]]):
        with pytest.raises(InputError, match="list of units"):
            read(tmp_path, ARPA, units=wrong)


def test_upper_case_unk_beside_unk_is_an_ordinary_unit(tmp_path):
    assert "<UNK>" in read(tmp_path, ARPA.replace("é1", "<UNK>")).units


SMALL = "\\data\\\nngram 1=3\nngram 2=2\n\\1-grams:\n-99 <s> -1\n-1 </s>\n-1 a\n"
SMALL += "\\2-grams:\n-1 <s> a\n-2 a </s>\n\\end\\\n"


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("", "not an ARPA model"),
        ("ház kert\n", "not an ARPA model"),
        (SMALL.encode("utf-16"), "not an ARPA model"),
        (SMALL.replace("\n", "\r"), "LF or CRLF"),
        ("iARPA\n\n" + SMALL, "compile-lm"),
        (SMALL.replace("a\n", "á\n").encode("latin2"), "line 7: not UTF-8"),
        (SMALL.replace("\\end\\\n", ""), r"ends before \\end"),
        (SMALL + SMALL, "line 12: a section follows"),
        (SMALL.replace("2=2", "2=3"), "has 2 2-grams but its header says 3"),
        (SMALL.replace("2=2", "3=2"), "line 3: expected `ngram 2="),
        (SMALL.replace("2=2", "2=99999999999"), "limits are"),
        ("\\data\\\n" + "".join(f"ngram {n}=1\n" for n in range(1, 999)), "limits are order 100"),
        (SMALL.replace("\\2-", "\\3-"), r"line 8: expected \\2-grams"),
        (SMALL.replace("-2 a", "-2,5 a"), "line 10: '-2,5' is not a log10 probability"),
        (SMALL.replace("-2 a", "nan a"), "line 10: 'nan'"),
        (SMALL.replace("-2 a", "0.5 a"), "line 10: '0.5'"),
        (SMALL.replace("<s> -1", "<s> 1e999"), "line 5: '1e999' is not a back-off"),
        (SMALL.replace("-2 a", "-2"), "line 10: expected a log10 probability, 2 units"),
        (SMALL.replace("-2 a", "-2 b"), "line 10: 'b' has no unigram"),
        ("\\1-grams:\n" + SMALL.replace("-2 a", "nan a"), "line 11: 'nan'"),
        (SMALL.replace("</s>", "b"), "has no </s>"),
    ],
    ids=lambda value: str(value)[-20:],
)
def test_damage_is_named(tmp_path, content, message):
    with pytest.raises(InputError, match=message):
        read(tmp_path, content)


def tabbed(unigrams, bigrams, *higher):
    sections = [unigrams, bigrams, *higher]
    sizes = "".join(f"ngram {order}={len(rows)}\n" for order, rows in enumerate(sections, 1))
    body = "".join(
        f"\n\\{order}-grams:\n" + "".join(f"{row}\n" for row in rows)
        for order, rows in enumerate(sections, 1)
    )
    return f"\\data\\\n{sizes}{body}\n\\end\\\n"


UNIGRAMS = ["0\t<s>\t-0.5", "-1\t</s>", "-0.7\ta\t-0.2", "-0.9\tb\t0.1"]
BIGRAMS = ["-0.3\t<s> a", "-0.4\ta b", "-0.6\tb </s>"]


@pytest.mark.parametrize(
    "content",
    [
        # A widely copied recipe for pyctcdecode adds this second </s>.
        tabbed([UNIGRAMS[0], "0\t</s>\t-0.5", *UNIGRAMS[1:]], BIGRAMS),
        tabbed([*UNIGRAMS, "-3\ta\t-1"], [*BIGRAMS, "-2\t<s> a"]),
        tabbed(UNIGRAMS, [*BIGRAMS, "-2\tb <unk>"]),
        tabbed(UNIGRAMS, BIGRAMS, []),
        tabbed(UNIGRAMS, [f"{row}\t0" for row in BIGRAMS]),
    ],
    ids=["second end", "repeats", "unk without unigram", "empty order", "weights on top"],
)
def test_what_kenlm_loads_gets_its_scores(tmp_path, content):
    kenlm = pytest.importorskip("kenlm")
    model, peer = read(tmp_path, content), kenlm.Model(str(tmp_path / "lm.arpa"))
    for sentence in ("a b", "b a", "a x b a"):
        scores = model.log10_probabilities(TokenText.from_sentences([sentence.split()]))
        assert scores == pytest.approx(
            [score for score, *_ in peer.full_scores(sentence)], abs=1e-4
        )


def test_a_cut_gzip_file_is_refused(tmp_path):
    (tmp_path / "lm.arpa.gz").write_bytes(gzip.compress(ARPA.encode())[:-4])
    with pytest.raises(InputError, match="not a whole"):
        read_arpa(tmp_path / "lm.arpa.gz")


SCRAPS = [
    b"",
    b"\n",
    b" ",
    b"\0",
    b"\xff",
    b"-",
    b"e",
    b"9",
    b"e99",
    b"<s>",
    b"inf",
    b"\\3-grams:\n",
]


@settings(max_examples=400)
@given(st.randoms(use_true_random=True))
def test_random_damage_gives_an_error_or_a_usable_model(tmp_path_factory, chance):
    content = bytearray(chance.choice([ARPA, SMALL]).encode())
    for _ in range(chance.randint(1, 3)):
        start = chance.randrange(len(content) + 1)
        content[start : start + chance.choice([0, 0, 1, 2, 30, 9999])] = chance.choice(SCRAPS)
    folder = tmp_path_factory.getbasetemp()
    try:
        model = read(folder, bytes(content))
    except InputError as error:
        assert "lm.arpa" in str(error)
        return
    assert np.isfinite(scores_of(model)).all()
    assert len(model.sample(2, 0)) == 2
    write_arpa(model, folder / "again.arpa")
    assert scores_of(read_arpa(folder / "again.arpa")) == pytest.approx(scores_of(model), abs=1e-4)


@pytest.mark.parametrize("name", ["lm.arpa", "lm.arpa.gz", "lm.arpa.bz2", "lm.arpa.xz"])
def test_small_blocks_and_compression_keep_the_content(tmp_path, monkeypatch, name):
    model = estimate(TokenText.from_sentences(TRAIN), 4, (0, 0, 1))
    write_arpa(model, tmp_path / "whole.arpa")
    monkeypatch.setattr(writer, "_BLOCK_LINES", 3)
    monkeypatch.setattr(lines, "_BLOCK_BYTES", 50)
    monkeypatch.setattr(lines, "_OPENING_BYTES", 50)
    write_arpa(model, tmp_path / name)
    with open_input(tmp_path / name) as stream:
        assert stream.read() == (tmp_path / "whole.arpa").read_bytes()
    assert np.array_equal(scores_of(read_arpa(tmp_path / name)), scores_of(model))


def test_the_written_form_is_strict(tmp_path):
    content = SMALL.replace("-2 a", "-12.25 a").replace("<s> -1", "<s> .5")
    write_arpa(read(tmp_path, content), tmp_path / "out.arpa")
    assert (tmp_path / "out.arpa").read_bytes() == (
        b"\\data\\\nngram 1=4\nngram 2=2\n\n\\1-grams:\n-100.0000000\t<unk>\t0\n0\t<s>\t0.5000000\n"
        b"-1.0000000\t</s>\t0\n-1.0000000\ta\t0\n\n"
        b"\\2-grams:\n-1.0000000\t<s> a\n-12.2500000\ta </s>\n\n\\end\\\n"
    )


@pytest.mark.parametrize("order", [1, 3])
def test_unk_can_be_respelled_or_left_out(tmp_path, order):
    sentences = [[unit.replace("é1", "<unk>") for unit in sentence] for sentence in TRAIN]
    model, path = estimate(TokenText.from_sentences(sentences), order), tmp_path / "lm.arpa"
    write_arpa(model, path)
    whole = path.read_text("utf-8")
    write_arpa(model, path, unknown="<UNK>")
    assert path.read_text("utf-8") == whole.replace("<unk>", "<UNK>")
    with pytest.raises(InputError, match="cannot be spelled"):
        write_arpa(model, path, unknown="é0")

    write_arpa(model, path, unknown=None)
    assert read_arpa(path).order == order
    before, closed = plain.parse_arpa(whole), plain.parse_arpa(path.read_text("utf-8"))
    assert closed.keys() == {ngram for ngram in before if "<unk>" not in ngram}
    for context in [(), *closed]:
        known = 1 - 10 ** plain.backoff_score(before, (*context, "<unk>"))
        for ngram in ((*context, unit) for unit in model.units[2:]):
            expected = 10 ** plain.backoff_score(before, ngram) / known
            assert 10 ** plain.backoff_score(closed, ngram) == pytest.approx(expected, rel=1e-5)


@pytest.mark.parametrize("unit", ["", "two words"])
def test_a_unit_that_would_break_the_format_is_refused(tmp_path, unit):
    with pytest.raises(InputError, match="cannot hold the unit"):
        write_arpa(estimate(TokenText.from_sentences([["a", unit]]), 2), tmp_path / "lm.arpa")
