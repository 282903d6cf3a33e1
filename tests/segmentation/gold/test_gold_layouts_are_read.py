import gzip
import unicodedata

import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.normalize import Normalizer
from corpora.support.errors import InputError
from segmentation.gold.alignment import align
from segmentation.gold.reader import GoldAnalysis, read_gold
from segmentation.segmenter import morphs_at

NCHLT = "Ifomu | I-fomu | I[Pre5]fomu[N|V] | i[Pre5]li[BPre5]fomu[N|V]\n"
SIGMORPHON = "fák\tfa @@k\t100\nház\tház\t000\n"
CHALLENGE = "flies\tflie:fly_N s:+PL, fli:fly_V es:+3SG\nfeet\tfeet:foot_N ~:+PL\n"


@pytest.fixture(scope="module")
def read(tmp_path_factory):
    folder = tmp_path_factory.mktemp("gold")

    def read(content, name="gold.txt"):
        (folder / name).write_bytes(content.encode() if isinstance(content, str) else content)
        return read_gold(folder / name, Normalizer())

    return read


@pytest.mark.parametrize(
    ("text", "word", "analyses"),
    [
        (NCHLT, "ifomu", [((1,), ("Pre5", "N|V"), ("i", "li", "fomu"))]),
        ("uza | u-za | u[S](i)za[V] | u[S]iza[V]", "uza", [((1,), ("S", "V"), ("u", "iza"))]),
        ("i-ID | i--ID | i-[P]ID[N] | i[P]ID[N]", "i-id", [((2,), ("P", "N"), ("i", "id"))]),
        (SIGMORPHON, "fák", [((2,), None, ("fa", "k"))]),
        ('"fák"\t"fa @@k"\t"100"', "fák", [((2,), None, ("fa", "k"))]),
        ("ház\tház\t000", "ház", [((), None, ("ház",))]),
        ("a:b\ta\\::X b:Y", "a:b", [((2,), ("X", "Y"), ("a:", "b"))]),
        ("feet\tfeet:foot_N ~:+PL", "feet", [((), ("foot_N",), ("feet",))]),
        ("cats cat s, cats", "cats", [((3,), None, ("cat", "s")), ((), None, ("cats",))]),
        ("<LINE# 1>\nimali\ti[P]-mali[N][9]\tN09", "imali", [((1,), ("P", "N+9"), ("i", "mali"))]),
    ],
)
def test_each_layout(read, text, word, analyses):
    row = read(text)[0]
    assert (row.word, list(row.analyses)) == (word, [GoldAnalysis(*each) for each in analyses])


@pytest.mark.parametrize("text", [NCHLT, SIGMORPHON, CHALLENGE])
def test_files_as_users_save_them(read, text):
    untidy = "\ufeff" + unicodedata.normalize("NFD", text).replace("\n", " \r\n\r\n").rstrip()
    assert read(untidy) == read(gzip.compress(text.encode()), "gold.gz") == read(text)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("\n\n", "is empty"),
        (NCHLT + "uza | u-za\n", "line 2: expected `word | surface"),
        ("uza | u-z-a | u[S]za[V] | u[S]za[V]", "3 morphs have 2 labels"),
        (SIGMORPHON + "kert\n", "line 3: expected a word, a tab"),
        ("\tfa @@k\t100\n", "line 1: the word or its analysis is empty"),
        ("Umama upheka ukudla.\n", "line 1: the morphs do not spell"),
        ("feet\tfoot_N +PL\n", "do not spell"),
        ("a" * 201 + "\ta @@b", "limit is 200"),
        ("fák\tfa @@k".encode("latin2"), "not UTF-8"),
    ],
)
def test_bad_files_name_the_cause(read, text, message):
    with pytest.raises(InputError) as error:
        read(text)
    assert message in str(error.value)


@given(st.sampled_from([NCHLT, SIGMORPHON, CHALLENGE]), st.data())
def test_damaged_files_are_refused_or_read_soundly(read, text, data):
    start = data.draw(st.integers(0, len(text)))
    end = data.draw(st.integers(start, start + 8))
    try:
        rows = read(
            text[:start] + data.draw(st.text("[]|-:~@, \t\n\xadİ", max_size=3)) + text[end:]
        )
    except InputError:
        return
    for row in rows:
        for analysis in row.analyses:
            morphs = morphs_at(row.word, analysis.cuts)
            assert all(morphs) and len(analysis.labels or morphs) == len(morphs)


@pytest.mark.parametrize(
    ("morphemes", "pieces"),
    [
        ("attain able ity", "attain abil ity"),
        ("sa u ku dl a", "so ku dl a"),
        ("e i n dlela ini", "e n dlel eni"),
        ("ház val", "ház zal"),
        ("vágyik juk", "vágy juk"),
        ("CD be", "CD -be"),
        ("ma nane", "Ma nane"),
    ],
)
def test_morphemes_are_found_in_the_word(morphemes, pieces):
    word = pieces.replace(" ", "")
    assert morphs_at(word, align(word, morphemes.split())[0]) == pieces.split()


@given(st.text("abe", min_size=1), st.lists(st.text("abe", min_size=1), min_size=1, max_size=5))
def test_any_alignment_keeps_the_order(word, morphemes):
    cuts, owners = align(word, morphemes)
    assert all(morphs_at(word, cuts))
    assert owners == sorted(set(owners)) and len(owners) == len(cuts) + 1


def test_alignment_agrees_with_the_published_surface_cuts(data):
    rows = read_gold(data / "morph/nchlt/zul.dev.txt", Normalizer())
    same = [
        align(row.word, each.canonical)[0] == each.cuts for row in rows for each in row.analyses
    ]
    assert sum(same) / len(same) > 0.94
