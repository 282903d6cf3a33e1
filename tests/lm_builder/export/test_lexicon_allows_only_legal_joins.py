"""L's paths are listed in full, and compared with what marking real words gives."""

from collections import defaultdict
from itertools import product

import pytest

from corpora.support.errors import InputError
from lm_builder.export.targets import ExportOptions, export_model
from segmentation.units.marking import STYLES, Marking

kaldifst = pytest.importorskip("kaldifst")

MORPHS = ("a", "b", "ab")


def symbols(path):
    rows = [line.split(" ") for line in path.read_text().splitlines()]
    return {int(label): symbol for symbol, label in rows}


def paths_of(folder, max_units, silence=False):
    """Every (phones, units) pair that L accepts, without disambiguation symbols."""
    phones, words = symbols(folder / "phones.txt"), symbols(folder / "words.txt")
    fst = kaldifst.StdVectorFst.read(str(folder / "L.fst"))
    arcs, finals = defaultdict(list), set()
    for fields in map(str.split, fst.to_str().splitlines()):
        if len(fields) <= 2:
            finals.add(int(fields[0]))
            continue
        source, target, phone, word = map(int, fields[:4])
        if words[word] != "#0" and (silence or phones[phone] != "SIL"):
            heard = (phones[phone],) if phone and phones[phone][0] != "#" else ()
            arcs[source].append((target, heard, (words[word],) if word else ()))
    accepted, stack = set(), [(fst.start, (), ())]
    while stack:
        state, heard, units = stack.pop()
        if state in finals:
            accepted.add((heard, units))
        stack += [
            (target, heard + more_heard, units + more_units)
            for target, more_heard, more_units in arcs[state]
            if len(units + more_units) <= max_units
        ]
    return accepted


def positioned(word):
    if word == "<unk>":
        return ["SPN_S"]
    if len(word) == 1:
        return [word + "_S"]
    return [word[0] + "_B", *(letter + "_I" for letter in word[1:-1]), word[-1] + "_E"]


def legal_pairs(marking, max_units):
    words = [
        (marking.mark(morphs), positioned("".join(morphs)))
        for size in range(1, max_units + 1)
        for spelled in product(MORPHS, repeat=size)
        for morphs in ([spelled, ("", *spelled)] if marking.style == "sentencepiece" else [spelled])
    ] + [(["<unk>"], positioned("<unk>"))]
    pairs, stack = set(), [([], [])]
    while stack:
        marked, phones = stack.pop()
        units = marking.sentence(marked)
        if len(units) <= max_units:
            pairs.add((tuple(phones), tuple(units)))
            room = max_units - len(units)
            stack += [([*marked, word], phones + more) for word, more in words if len(word) <= room]
    return pairs


@pytest.mark.parametrize("style", STYLES)
def test_every_legal_sequence_and_no_other_with_phones_by_place_in_the_word(
    style, make_model, tmp_path
):
    export_model(make_model(style, ["a-b ab -a"]), "kaldi", tmp_path)
    max_units = 7 if style == "tag" else 4
    legal = legal_pairs(Marking(style), max_units)
    assert len(legal) > 500
    assert paths_of(tmp_path, max_units) == legal


@pytest.mark.parametrize("style", STYLES)
def test_silence_is_optional_between_words_and_never_inside(style, make_model, tmp_path):
    export_model(make_model(style, ["a-b a"]), "kaldi", tmp_path)
    marking = Marking(style)
    units = tuple(marking.sentence([marking.mark(["a", "b"]), marking.mark(["a"])]))
    heard = {
        " ".join(phones) for phones, said in paths_of(tmp_path, len(units), True) if said == units
    }
    pauses = product(("", "SIL "), ("", "SIL "), ("", " SIL"))
    assert heard == {f"{before}a_B b_E {between}a_S{after}" for before, between, after in pauses}


@pytest.mark.parametrize("style", STYLES)
def test_l_composed_with_g_can_be_determinized(style, make_model, write, tmp_path):
    lexicon = write("lexicon", "a x\nb x\nab x x\nab(2) SIL\n")
    phones = write("phones", "<eps> 0\nSIL 1\nx 2\n")
    options = ExportOptions(lexicon=lexicon, phones=phones)
    export_model(make_model(style, ["a-b ab -a", "b a-a"]), "kaldi", tmp_path / "lang", options)
    spelled, grammar = (
        kaldifst.StdVectorFst.read(str(tmp_path / "lang" / name))
        for name in ("L_disambig.fst", "G.fst")
    )
    composed = kaldifst.compose(spelled, grammar)
    assert kaldifst.determinize_star(composed, max_states=10_000) is False
    assert composed.num_states > 10


def test_word_list_has_kaldis_order_and_the_chosen_unknown(make_model, tmp_path):
    export_model(make_model(), "kaldi", tmp_path, ExportOptions(unk="<UNK>"))
    words = list(symbols(tmp_path / "words.txt").values())
    assert words[:2] == ["<eps>", "<UNK>"]
    assert words[-3:] == ["#0", "<s>", "</s>"]
    assert "<UNK> SPN" in (tmp_path / "lexicon.txt").read_text()


def test_lexicon_spells_the_unescaped_text(make_model, tmp_path):
    export_model(make_model("left", ["c-++ #1"]), "kaldi", tmp_path)
    lines = (tmp_path / "lexicon.txt").read_text().splitlines()
    assert {"+%2B%2B + +", "%231 # 1"} <= set(lines)


def test_users_lexicon_spells_morphs_and_missing_ones_are_listed(make_model, write, tmp_path):
    lexicon = write("lexicon", "\ufeffHA\u0301Z h A: z\r\n\r\nak O k\r\n+ak O g\r\n")
    model = make_model("left", ["ház-ak kert"])
    export_model(model, "kaldi", tmp_path / "lang", ExportOptions(lexicon=lexicon))
    assert (("h_B", "A:_I", "z_I", "O_I", "g_E"), ("ház", "+ak")) in paths_of(tmp_path / "lang", 2)
    assert (tmp_path / "lang" / "missing.txt").read_text().split() == ["kert", "+kert"]


def test_an_acoustic_models_phone_ids_are_kept(make_model, write, tmp_path):
    listed = ["<eps>", "sil", *(f"{phone}_{place}" for phone in "ba" for place in "SIEB")]
    phones = write("phones", "".join(f"{name} {n}\n" for n, name in enumerate([*listed, "#0"])))
    model, lang = make_model("left", ["a-b ab"]), tmp_path / "lang"
    with pytest.raises(InputError, match="--silence-phone"):
        export_model(model, "kaldi", lang, ExportOptions(phones=phones))
    export_model(model, "kaldi", lang, ExportOptions(phones=phones, silence_phone="sil"))
    assert list(symbols(lang / "phones.txt").values())[:11] == [*listed, "#0"]
    assert (("a_B", "b_E"), ("a", "+b")) in paths_of(lang, 2)
