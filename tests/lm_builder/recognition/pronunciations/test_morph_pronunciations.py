import math
import random
import shutil
import subprocess
from itertools import product
from pathlib import Path

import numpy as np
import pytest

from corpora.support.errors import InputError
from lm_builder.export.targets import ExportOptions, export_model
from lm_builder.models.model import load_model
from lm_builder.pipeline.run import run
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.acoustic.unit_spellings import ListedSpeller
from lm_builder.recognition.pronunciations.alignment import align
from lm_builder.recognition.pronunciations.lexicon_file import lexicon_lines, read_lexicon
from lm_builder.recognition.pronunciations.unit_lexicon import pronounce
from segmentation.units.marking import STYLES
from tests.lm_builder.kaldi_tools import Monophones, needs_kaldi

STEMS = {
    "cat": "K AE T", "dog": "D AO G", "ship": "SH IH P", "king": "K IH NG", "nap": "N AE P",
    "pig": "P IH G", "shot": "SH AA T", "pod": "P AA D", "tack": "T AE K", "kid": "K IH D",
}  # fmt: skip
WORDS = {
    stem + ending: f"{phones} {sound}".strip()
    for stem, phones in STEMS.items()
    for ending, sound in (("", ""), ("s", "S" if phones[-1] in "TPK" else "Z"), ("ing", "IH NG"))
}
CMUDICT = Path("/usr/share/pocketsphinx/model/en-us/cmudict-en-us.dict")


@pytest.fixture(scope="module")
def folders(tmp_path_factory):
    """A model in each marking whose morphs are the stems and the endings."""
    folder = tmp_path_factory.mktemp("pronunciations")
    choose = random.Random(0).choices
    text = "\n".join(" ".join(choose(list(WORDS), k=6)) for _ in range(300))
    (folder / "train.txt").write_text(text)
    recipe = {
        "corpus": {"train": str(folder / "train.txt")},
        "segmenters": [{"type": "morfessor", "corpus_weight": 0.8}],
        "marking": list(STYLES),
        "models": [{"type": "ngram", "order": 2}],
    }
    rows = run(recipe, folder / "run").rows
    return {row.name.split("_")[1]: folder / "run" / row.path for row in rows}


@pytest.fixture(scope="module")
def model(folders):
    return load_model(folders["left"])


@pytest.mark.parametrize("style", STYLES)
def test_each_morph_gets_its_own_sounds(style, folders):
    model = load_model(folders[style])
    found, unit = pronounce(model, WORDS), model.marking.unit
    assert model.tokenizer.segmenter.morphs("ships") == [["ship", "s"]]
    assert found.missed == []
    assert found.units[unit("ship", True, False)] == {("SH", "IH", "P"): 1}
    assert found.units[unit("ing", False, True)] == {("IH", "NG"): 1}
    plural = found.units[unit("s", False, True)]
    assert plural == pytest.approx({("S",): 0.5, ("Z",): 0.5}, abs=0.1)
    assert sum(plural.values()) == pytest.approx(1)


def test_a_morph_in_no_word_of_the_lexicon_is_guessed(model):
    found = pronounce(model, {word: WORDS[word] for word in WORDS if "kid" not in word})
    assert "kid" in found.guessed
    assert found.units["kid"] == {("K", "IH", "D"): 1}


def test_words_that_cannot_be_rebuilt_are_listed_with_the_cause(cli, folders, write, tmp_path):
    lines = [f"{word.upper()}  {phones}" for word, phones in WORDS.items()]
    lexicon = write("words", "\n".join([*lines, "CATS(2) K", "zoo Z UW", "!SIL sil", "<unk> spn"]))
    done = cli("pronounce", folders["left"], lexicon, "--missed", tmp_path / "missed")
    assert "ship\t1.000000\tSH IH P\n" in done.stdout
    assert "cannot rebuild 2 of 32 entries" in done.stderr
    assert (tmp_path / "missed").read_text().splitlines()[1:] == [
        "cats\tK\tcat +s\tmore units than phones",
        "zoo\tZ UW\t\tnot in the model",
    ]


def test_the_report_agrees_with_trying_every_combination(model):
    choose = random.Random(1)
    lexicon = {
        "".join(choose.choices("acdgiknopst", k=6)): " ".join(choose.choices("ABC", k=7))
        for _ in range(100)
    }
    for least, any_missed in ((0.4, True), (0, False)):
        found = pronounce(model, WORDS | lexicon, min_probability=least)
        impossible = {
            word
            for word, phones in (WORDS | lexicon).items()
            if all(
                " ".join(sum(choice, ())) != phones
                for choice in product(*map(found.units.get, model.tokenizer.segment(word).split()))
            )
        }
        assert {entry.word for entry in found.missed} == impossible
        assert bool(impossible) == any_missed


def test_the_lexicon_gives_spellers_its_probabilities(model, tmp_path):
    found = pronounce(model, WORDS, tmp_path / "lexiconp.txt")
    speller = ListedSpeller(tmp_path / "lexiconp.txt", str.lower, None)
    costs = {said: speller.cost("+s", "s", said) for said in speller.spellings("+s", "s", False)}
    expected = {said: -math.log(share) for said, share in found.units["+s"].items()}
    assert costs == pytest.approx(expected, abs=1e-5)


SAID = ["kings", "shot", "tacking", "cats"]
PHONES = " ".join(WORDS[word] for word in SAID).split()


@needs_kaldi
@pytest.mark.parametrize("style", STYLES)
def test_kaldi_recognises_words_from_phones(style, folders, tmp_path):
    model, lexicon = load_model(folders[style]), tmp_path / "lexiconp.txt"
    pronounce(model, WORDS, lexicon)
    export_model(model, "kaldi", tmp_path / "lang", ExportOptions(lexicon=lexicon))
    units = Monophones(tmp_path / "lang", tmp_path / "mono").decode({"u": PHONES})["u"]
    assert model.marking.rejoin_units(units).words == SAID


def test_our_decoder_recognises_words_from_phones(cli, model, folders, speak, write, tmp_path):
    pronounce(model, WORDS, tmp_path / "lexiconp.txt")
    symbols = ("<blk>", *sorted(set(" ".join(WORDS.values()).split())))
    np.savez(tmp_path / "heard.npz", u=speak(PHONES, AcousticTokens(symbols)))
    files = (
        "--tokens",
        write("tokens", "\n".join(symbols)),
        "--lexicon",
        tmp_path / "lexiconp.txt",
    )
    done = cli("decode", folders["left"], tmp_path / "heard.npz", *files, "--lm-weight", 0.5)
    assert done.stdout.split() == ["u", *SAID]


def test_a_silent_morph_borrows_a_phone():
    words = [["ab"], ["ba"], ["abe"], ["bae"], ["aeb"], ["ab", "e"]]
    sounds = [tuple("".join(morphs).upper().replace("E", "")) for morphs in words]
    *_, whole, _, _, cut = align(words, sounds)
    assert (whole, cut) == ([0, 1, 2, 2], [0, 1, 1, 2])


@pytest.mark.parametrize(
    "text",
    [
        "# Source: none\nház h\u00a0aː z\nház h aː s\n",
        "\ufeff;;; a comment\r\nház\th aː z\r\n\r\nház(2)  h aː s # a place\r\n",
        "ha\u0301z 1 h aː z\nház 1.0 h aː s",
        "ház\t1.0\t0.2\t1.1\t0.9\th aː z\nház\th aː s\n",
    ],
)
def test_lexicons_are_read_as_tools_write_them(text, write):
    entries = [entry[:3] for entry in read_lexicon(write("lexicon", text))]
    assert entries == [("ház", ("h", "aː", "z"), 1), ("ház", ("h", "aː", "s"), 1)]


def test_a_digit_is_a_phone_unless_most_lines_have_a_probability():
    entries = read_lexicon(lexicon_lines({"öt": ["2 t"], "ы": [["1", "x"]], "a": "A"}))
    assert [entry[1:3] for entry in entries] == [(("2", "t"), 1), (("1", "x"), 1), (("A",), 1)]
    entries = read_lexicon(lexicon_lines(["x 1 x", "a 0.25 A", "<unk> spn"]))
    assert [entry[1:3] for entry in entries] == [(("x",), 1), (("A",), 0.25), (("spn",), 1)]


@pytest.mark.parametrize(
    ("lines", "cause"),
    [
        ([], "empty"),
        (["cat K AE T", "dog"], "line 2"),
        (["cat NaN K AE T"], "probability is NaN"),
        (['"cat" "0.5" "K AE T"'], "line 1"),
        (["a 0.5 A", "at 1 A T", "cat #N/A K A T"], "line 3: most lines have a probability"),
        (["cat 1.5 K AE T"], "probability is 1.5"),
        (["cats /kæts/", "ships /ʃɪps/"], "part the phones by spaces"),
        (["кот k o t"], "none of the lexicon's words"),
        (["a" * 201 + " A"], "over 200"),
    ],
)
def test_bad_lexicons_are_refused(lines, cause, model):
    with pytest.raises(InputError, match=cause):
        pronounce(model, lines)


def test_the_word_lexicon_is_never_overwritten(model, write):
    lexicon = write("words", "cat K AE T\n")
    with pytest.raises(InputError, match="also an input"):
        pronounce(model, lexicon, missed=lexicon)


@pytest.mark.skipif(not CMUDICT.exists(), reason="needs Debian's pocketsphinx-en-us")
def test_english_letters_align_with_their_phones():
    entries = read_lexicon(CMUDICT)[::20]
    words = [[entry.word] for entry in entries] + [["knight", "hood"], ["box", "es"]]
    sounds = [entry.phones for entry in entries] + [
        ["N", "AY", "T", "HH", "UH", "D"],
        ["B", "AA", "K", "S", "IH", "Z"],
    ]
    *_, knighthood, boxes = align(words, sounds)
    assert (knighthood[len("knight")], boxes[len("box")]) == (3, 4)


@pytest.mark.skipif(not shutil.which("espeak-ng"), reason="needs espeak-ng")
def test_hungarian_morphs_rebuild_words_that_the_lexicon_lacks(recipe_for, hungarian, tmp_path):
    [row] = run(recipe_for({"type": "morfessor", "vocab_size": 500}), tmp_path).rows
    model = load_model(tmp_path / row.path)
    words = model.normalizer.words((hungarian / "train.txt").read_text(encoding="utf-8"))
    words = [word for word in dict.fromkeys(words) if word.isalpha()][:2000]
    said = (
        subprocess.run(
            ["espeak-ng", "-q", "-v", "hu", "--ipa", "--sep= "],
            input="".join(f"{word}.\n" for word in words),
            capture_output=True,
            encoding="utf-8",
        )
        .stdout.replace("ˈ", "")
        .replace("ˌ", "")
    )
    entries = list(zip(words, map(str.split, said.splitlines()), strict=True))
    found = pronounce(model, {word: [phones] for word, phones in entries[:-200]})
    unseen = [(model.tokenizer.segment(word).split(), phones) for word, phones in entries[-200:]]
    assert sum(found.rebuilds(*entry) for entry in unseen) > 170
