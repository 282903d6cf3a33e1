"""Flashlight's own decoders, set up from the exported folder as torchaudio sets them up."""

import json
from itertools import groupby

import numpy as np
import pytest

from corpora.support.errors import InputError
from lm_builder.export.targets import ExportOptions, export_model
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from segmentation.units.marking import STYLES

decoders = pytest.importorskip("flashlight.lib.text.decoder")
kenlm = pytest.importorskip("flashlight.lib.text.decoder.kenlm")
dictionaries = pytest.importorskip("flashlight.lib.text.dictionary")

HEARD, SAID = "a k[oe]rtben álln[ea]k a bankban ", "a kertben állnak a bankban"
SEARCH = {
    "beam_size": 200, "beam_size_token": 50, "beam_threshold": 50, "lm_weight": 1.0,
    "sil_score": 0, "log_add": False, "criterion_type": decoders.CriterionType.CTC,
}  # fmt: skip


def recognise(folder, frames):
    """The text of the best token path, and the lexicon entries on it."""
    record = json.loads((folder / "export.json").read_text())["decoder"]
    tokens = dictionaries.Dictionary(str(folder / "tokens.txt"))
    blank, silence = (tokens.get_index(record[key]) for key in ("blank_token", "sil_token"))
    if record["lexicon_free"]:
        words = tokens
        model = kenlm.KenLM(str(folder / "lm.arpa"), tokens)
        options = decoders.LexiconFreeDecoderOptions(**SEARCH)
        decoder = decoders.LexiconFreeDecoder(options, model, silence, blank, [])
    else:
        lexicon = dictionaries.load_words(str(folder / "lexicon.txt"))
        words = dictionaries.create_word_dict(lexicon)
        model = kenlm.KenLM(str(folder / "lm.arpa"), words)
        trie = decoders.Trie(tokens.index_size(), silence)
        for word, spellings in lexicon.items():
            _, score = model.score(model.start(False), words.get_index(word))
            for spelling in spellings:
                trie.insert(list(map(tokens.get_index, spelling)), words.get_index(word), score)
        trie.smear(decoders.SmearingMode.MAX)
        options = decoders.LexiconDecoderOptions(**SEARCH, word_score=0, unk_score=-np.inf)
        unknown = words.get_index("<unk>")
        decoder = decoders.LexiconDecoder(options, trie, model, silence, blank, unknown, [], False)
    certain = np.where(np.eye(tokens.index_size()), 0, -1000)
    first = certain[[tokens.get_index(token) for token in record["first_frames"]]]
    frames = np.vstack([first, frames]).astype(np.float32)
    best = decoder.decode(frames.ctypes.data, *frames.shape)[0]
    path = "".join(tokens.get_entry(token) for token, _ in groupby(best.tokens) if token != blank)
    text = " ".join(path.replace("|", " ").replace("▁", " ").split())
    return text, [words.get_entry(word) for word in best.words if word >= 0]


@pytest.mark.parametrize("style", STYLES)
def test_lexicon_decoder_mends_the_audio_and_builds_a_new_word(
    style, make_model, letters, speak, tmp_path
):
    model = make_model(style)
    export_model(model, "flashlight", tmp_path, ExportOptions(tokens=letters))
    assert recognise(tmp_path, speak(HEARD, letters, frames_each=1))[0] == SAID
    _, units = recognise(tmp_path, speak("a házakban laknak ", letters, frames_each=1))
    cut = (["a"], ["ház", "ak", "ban"], ["lak", "nak"])
    assert units == model.marking.sentence([model.marking.mark(word) for word in cut])


def test_a_word_model_needs_no_first_frames(make_model, letters, speak, tmp_path):
    record = export_model(
        make_model(whole_words=True), "flashlight", tmp_path, ExportOptions(letters)
    )
    assert record.decoder["first_frames"] == []
    assert recognise(tmp_path, speak("a k[oe]rtben ", letters))[1] == ["a", "kertben"]


def test_lexicon_free_decoder_takes_a_character_model_in_the_tokens_case(
    make_model, speak, tmp_path
):
    spelled = [" ".join(map("-".join, text.split())) for text in ["a kertben állnak", "a ház"] * 3]
    tokens = AcousticTokens(("<pad>", "|", *"AÁBEHKLNORTZ"))
    options = ExportOptions(tokens, lexicon_free=True)
    export_model(make_model("tag", spelled, order=6), "flashlight", tmp_path, options)
    heard = speak("A K[OE]RTBEN ÁLLN[EA]K ", tokens)
    assert recognise(tmp_path, heard)[0] == "A KERTBEN ÁLLNAK"


@pytest.mark.parametrize("lexicon_free", [False, True])
def test_both_decoders_take_the_acoustic_models_pieces(lexicon_free, make_model, speak, tmp_path):
    model = make_model("sentencepiece")
    tokens = AcousticTokens(("<blk>", *model.units[3:]))
    export_model(model, "flashlight", tmp_path, ExportOptions(tokens, lexicon_free=lexicon_free))
    heard = speak(["▁a", "▁kert", ("ban", "ben")], tokens, frames_each=1)
    assert recognise(tmp_path, heard)[0] == "a kertben"


def test_lexicon_free_refuses_morphs(make_model, letters, tmp_path):
    with pytest.raises(InputError, match="one token at a time"):
        export_model(
            make_model(), "flashlight", tmp_path, ExportOptions(letters, lexicon_free=True)
        )
