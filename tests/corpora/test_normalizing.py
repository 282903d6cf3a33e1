import unicodedata
from collections import Counter
from pathlib import Path

import pytest
import regex
from hypothesis import example, given, settings
from hypothesis import strategies as st

from corpora.corpus import MAX_WORD_CHARACTERS, normalize_blocks, normalize_lines, read_corpus
from corpora.inspection.changes import Changes
from corpora.normalize import Normalizer
from corpora.reading.demo.texts import DEMO_TEXTS
from corpora.reading.lines import TextBlock
from corpora.support.errors import InputError

SWITCHES = [name for name, field in Normalizer.model_fields.items() if field.annotation is bool]
TRICKY = [
    *"aAIİıjJΣσß1²+€-'’.,%<>/ \t\r\u200c\u200d\u0d4d\xa0\u200b\u2000\u2029\x85\x1c",
    *"\xad\ufeff\u0301\u0307\u030c\u0338ಕಾ್😀",
    *("<unk>", "<UNK>", "<s>", "</s>", "<S>", "\x1b[0m"),
    *':&·"ʼʻ´`‘\u2010oşŞŀŉ\u0640\ufef2אന§[]',
    *("[noise]", "[UNK]", "<laugh>"),
]
lines = st.lists(
    st.sampled_from(TRICKY) | st.characters(codec="utf-8", exclude_characters="\n\0"), max_size=14
).map("".join)
normalizers = st.builds(
    Normalizer,
    language=st.sampled_from([None, "tr", "fi", "hu", "uz", "ro", "haw", "mt", "fa", "he"]),
    **dict.fromkeys(SWITCHES, st.booleans()),
)


@pytest.mark.parametrize(
    ("raw", "changed", "expected"),
    [
        ("Jó reggelt,  „Anna”!", {}, "jó reggelt anna"),
        ("ha\u0301z o\u030b", {}, "ház ő"),
        ("ha\u0301z", {"nfc": False}, "ha\u0301z"),
        ("m² ﬁ", {}, "m² ﬁ"),
        ("Ház", {"lowercase": False}, "Ház"),
        ("IŞIK İki", {"language": "tr-TR"}, "ışık iki"),
        ("IRKA", {"language": "hu"}, "irka"),
        ("há\xadz\ufeff \x1b[32mkert\x1b[0m", {}, "ház kert"),
        ("há\xadz", {"drop_invisible": False}, "há\xadz"),
        ("oda-vissza -e don't 'x' a--b", {}, "oda-vissza e don't x a b"),
        ("oda-vissza", {"keep_word_punctuation": False}, "oda vissza"),
        ("igen, -e", {"drop_punctuation": False}, "igen, -e"),
        ("c++ +36 5€", {}, "c++ +36 5€"),
        ("b12 vitamin", {"keep_digits": False}, "b vitamin"),
        ("c++ <unk>", {"keep_symbols": False}, "c <unk>"),
        ("ಸಾಫ್ಟ್\u200cವೇರ್ \u200dಕ\u200c", {}, "ಸಾಫ್ಟ್\u200cವೇರ್ ಕ"),
        ("ಸಾಫ್ಟ್\u200cವೇರ್", {"keep_joiners": False}, "ಸಾಫ್ಟ್ವೇರ್"),
        ("അവക്\u200d.", {}, "അവക്\u200d"),
        ("5% R&D", {"keep_symbols": False}, "5 r d"),
        ("5% 3.5", {"keep_word_punctuation": False}, "5 3 5"),
        ("[noise] a", {"drop_events": False}, "noise a"),
        ("a\xa0b\u2029c\u3000d", {}, "a b c d"),
        ("a\xa0b\tc", {"unicode_spaces": False}, "a\xa0b c"),
        ("<s> ház <UNK>, x<unk> </s>", {}, "ház <unk> x <unk>"),
        ("a.\n\n !\nb", {}, "a\n\n\nb"),
    ],
)
def test_each_switch_does_what_it_says(raw, changed, expected):
    assert Normalizer(**changed).normalize(raw) == expected


@settings(max_examples=400)
@given(normalizers, lines)
@example(Normalizer(), "J\u030c")
def test_normalising_twice_changes_nothing(normalizer, line):
    once = normalizer.normalize(line)
    assert normalizer.normalize(once) == once


@settings(max_examples=150)
@given(normalizers, st.lists(lines, max_size=5))
def test_a_corpus_has_the_words_of_its_single_lines(normalizer, text):
    assert list(normalize_lines(text, normalizer)) == [normalizer.words(line) for line in text]


@settings(max_examples=150)
@given(st.text("aB+-'., \u200c", max_size=12))
def test_default_words_are_those_of_a_pattern(line):
    word = r"[a-z+]+(?:(?:\u200c*[-']\u200c*|\u200c+)[a-z+]+)*"
    assert Normalizer().words(line) == regex.findall(word, line.lower())


def test_chunks_are_counted_across_blocks():
    blocks = [TextBlock(text, Path("x"), 1) for text in ("A a,b\n\n", "a,b <unk> !\n", "c A\n")]
    corpus = normalize_blocks(blocks, Normalizer())
    counts = {
        chunk: count
        for part in corpus.chunks
        for chunk, count in zip(part.written.split(), part.counts, strict=True)
    }
    assert counts == Counter({"A": 2, "a,b": 2, "<unk>": 1, "!": 1, "c": 1})
    assert corpus.lines.vocabulary == ["<unk>", "<s>", "</s>", "a", "b", "c"]
    assert corpus.lines.ids.tolist() == [3, 3, 4, 3, 4, 0, 5, 3]
    assert corpus.lines.lengths.tolist() == [3, 0, 3, 2]
    assert corpus.sentences.lengths.tolist() == [3, 3, 2]


def test_an_overlong_word_is_refused_with_its_line(tmp_path):
    path = tmp_path / "text"
    path.write_text(f"{'a' * MAX_WORD_CHARACTERS}\n{'ab,' * 1000}\nx {'b' * 100_000}\n")
    with pytest.raises(InputError, match="line 3: a word has 100,000 characters"):
        read_corpus([path], Normalizer())


def test_a_ten_megabyte_line_loses_no_word(tmp_path):
    path = tmp_path / "text"
    path.write_text("ház kert " * 1_000_000, encoding="utf-8")
    text = read_corpus([path], Normalizer()).sentences
    assert (len(text), text.type_counts()) == (1, {"ház": 1_000_000, "kert": 1_000_000})


@pytest.mark.parametrize("content", ["", "\n\n", "... !\n"])
def test_a_text_without_words_is_refused(tmp_path, content):
    (tmp_path / "text").write_text(content)
    with pytest.raises(InputError, match="text: is empty"):
        read_corpus([tmp_path / "text"], Normalizer())


def test_changes_are_counted_by_kind():
    raw = "<s> Ház, ház, ház, há\xadz ha\u0301z 12 c++ </s>\n!\n"
    normalizer = Normalizer(keep_digits=False)
    corpus = normalize_blocks([TextBlock(raw, Path("x"), 1)], normalizer)
    changes = Changes.of(corpus, normalizer).summary()
    assert (changes["chunks"], changes["words"], changes["lines_without_words"]) == (10, 6, 1)
    assert changes["changed_chunks"] == {"any": 9, "composed": 1, "lowercased": 1}
    assert changes["dropped"] == {
        "punctuation": 4, "symbols": 0, "digits": 2, "invisible": 1, "sentence_marks": 2,
    }  # fmt: skip
    comma = {"character": ",", "code": "U+002C", "name": "comma", "count": 3}
    assert changes["dropped_characters"][0] == comma


def test_the_hungarian_demo_text_is_long_varied_and_clean():
    text = read_corpus([DEMO_TEXTS["demo"]], Normalizer(language="hu")).sentences
    assert len(text.ids) >= 12_000
    assert len(text.type_counts()) >= 4_000
    assert len(set(map(tuple, text))) == len(text)
    assert unicodedata.is_normalized("NFC", DEMO_TEXTS["demo"].read_text(encoding="utf-8"))


def test_the_command_gives_one_line_for_each_line(cli):
    arguments = ("normalize", "--language", "tr", "--set", "keep_digits=false")
    result = cli(*arguments, stdin="\ufeffIşık, 12!\r\n\n...\na\u2029b")
    assert result.stdout == "ışık\n\n\na b\n"
