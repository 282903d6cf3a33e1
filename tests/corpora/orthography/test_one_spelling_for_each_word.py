import json
import tarfile
import unicodedata
from pathlib import Path

import pytest

from corpora.corpus import normalize_blocks
from corpora.inspection.changes import Changes
from corpora.normalize import Normalizer
from corpora.orthography import table
from corpora.reading.lines import TextBlock
from corpora.support.errors import InputError
from corpora.support.settings import parse_settings
from lm_builder import load_segmenter, train_segmenter

LANGUAGES = sorted(
    {"", *" ".join([*table._SAME_BY_LANGUAGE, *table._WORD_MARKS_BY_LANGUAGE]).split()}
)


@pytest.mark.parametrize(
    ("language", "spellings", "word"),
    [
        (None, "don’t don't donʼt don´t don`t don‘t", "don't"),
        ("tr", "Ankara’ya ankara'ya", "ankara'ya"),
        (None, "e-mail e\u2010mail e\u2011mail e\uff0dmail", "e-mail"),
        ("ro", "Ştiinţă Știință s\u0327tiint\u0327ă", "știință"),
        ("tr", "Şiș", "şiş"),
        (None, "İstanbul I\u0307stanbul", "istanbul"),
        ("uz", "o‘zbek oʻzbek O'zbek", "o'zbek"),
        (None, "o‘zbek oʻzbek", "o'zbek"),
        ("uz", "tog‘ togʻ, tog'", "tog'"),
        ("uk", "пʼять п’ять п'ять", "п'ять"),
        ("ru", "Москва\u0301 Москва", "москва"),
        ("ca", "col·legi coŀlegi col•legi", "col·legi"),
        ("hu", "Kft.-nek kft-nek", "kft-nek"),
        ("haw", "ʻāina ‘āina", "'āina"),
        ("he", 'צה״ל צה"ל', 'צה"ל'),
        ("hy", "ինչո՞ւ ինչու", "ինչու"),
        ("fa", "\u0643\u064a \u06a9\u06cc \ufedb\ufef2 \u06a9\u0640\u06cc", "\u06a9\u06cc"),
        (None, "അവന്\u200d അവൻ", "അവൻ"),
        (None, "\u0905\u093e\u092e \u0906\u092e", "आम"),
        (None, "\u0e19\u0e49\u0e4d\u0e32", "น้ำ"),
        (None, "ＮＨＫ nhk", "nhk"),
        (None, "ｶﾞｽ ガス", "ガス"),
        ("nl", "Ĳs ijs", "ijs"),
    ],
)
def test_all_encodings_give_one_word(language, spellings, word):
    assert Normalizer(language=language).words(spellings) == [word] * len(spellings.split())


@pytest.mark.parametrize(
    ("language", "raw", "expected"),
    [
        ("fi", "EU:n 5:ssä 5 %:n sanoi: ei", "eu:n 5:ssä 5 %:n sanoi ei"),
        ("sv", "S:t Erik", "s:t erik"),
        (None, "EU:n col·legi", "eu:n col·legi"),
        ("hu", "mondta:igen, 5%-os R&D & co.", "mondta igen 5%-os r&d co"),
        ("tr", "%25'i", "%25'i"),
        (None, "3.5, 1,000. 12:30: 1/2 1990–1995", "3.5 1,000 12:30 1/2 1990 1995"),
        (None, "vége.Eleje,és 3.a", "vége eleje és 3 a"),
        ("el", "ναι\u0387όχι", "ναι όχι"),
        (None, "‘idézet’ ʼáadi", "idézet ʼáadi"),
        (None, "[noise] jó <laugh>, [vocalized-noise] <SPOKEN_NOISE> nap", "jó nap"),
        (None, "[UNK] <unk> [T]he <w>", "<unk> <unk> t he <w>"),
    ],
)
def test_a_mark_stays_only_where_it_belongs_to_a_word(language, raw, expected):
    assert Normalizer(language=language).normalize(raw) == expected


def test_every_rule_gives_a_final_spelling():
    for language in LANGUAGES:
        normalizer = Normalizer(language=language or None, lowercase=False)
        for written, spelling in normalizer.spelling_rules.same.items():
            assert unicodedata.is_normalized("NFC", written), (language, written)
            assert normalizer.fold(written) == spelling, (language, written)


def test_every_character_settles_in_one_pass():
    text = "\n".join(f"a{chr(code)}a" for code in range(0x20, 0x10000) if code >> 11 != 0x1B)
    once = Normalizer().normalize(text)
    assert Normalizer().normalize(once).split("\n") == once.split("\n")


def test_the_users_map_follows_the_rules_in_either_case():
    normalizer = Normalizer(map={"Ё": "Е", "&": " и ", "ʼ": "’"})
    assert normalizer.normalize("Ёлка&ёж д'Арк") == "елка и еж д’арк"
    assert [normalizer.fold(token) for token in ("Ё", "ʼ", "\u2011")] == ["е", "’", "-"]


@pytest.mark.parametrize(
    ("spellings", "cause"),
    [({"a": "b", "b": "c"}, "final spelling"), ({"a b": "c"}, "map"), ({"a": "\n"}, "map.a")],
)
def test_a_map_that_cannot_work_is_refused(spellings, cause):
    with pytest.raises(InputError, match=cause):
        parse_settings(Normalizer, {"map": spellings})


def test_the_command_takes_a_map(cli):
    assert cli("normalize", "--set", "map={ё: е}", stdin="Ёж\n").stdout == "еж\n"


def test_respelled_words_and_events_are_counted():
    corpus = normalize_blocks([TextBlock("don’t don’t [noise]\n", Path("x"), 1)], Normalizer())
    changes = Changes.of(corpus, Normalizer()).summary()
    assert (changes["respelled_chunks"], changes["chunks_with_events"]) == (2, 1)
    assert changes["dropped_characters"] == []


def test_a_released_segmenter_keeps_its_normalisation(tmp_path):
    with tarfile.open(Path(__file__).parents[2] / "stored/version-1.tar.xz") as archive:
        archive.extractall(tmp_path, filter="data")
    released = load_segmenter(tmp_path / "segmenters/models/word_left_ngram-2").segmenter
    released.save(tmp_path / "saved-again")
    for segmenter in (released, load_segmenter(tmp_path / "saved-again").segmenter):
        assert segmenter.normalizer.normalize("Don’t e\u2011mail 3.5 R&D İz [noise] <laugh>") == (
            "don’t e\u2011mail 3 5 r d i\u0307z noise <laugh>"
        )


def test_a_new_segmenter_follows_the_rules_in_its_folder(tmp_path):
    (tmp_path / "text").write_text("ştiinţă\n", encoding="utf-8")
    train_segmenter("char", tmp_path / "text", language="ro").save(tmp_path / "chars")
    path = tmp_path / "chars/segmenter.json"
    stored = json.loads(path.read_text(encoding="utf-8"))
    del stored["normalizer"]["rules"]["same"]["ş"]
    path.write_text(json.dumps(stored))
    assert load_segmenter(path.parent).segmenter.normalizer.normalize("Şţ") == "şț"
