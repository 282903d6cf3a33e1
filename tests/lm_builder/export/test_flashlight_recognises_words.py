"""Flashlight's own decoders, set up from the exported folder as torchaudio sets them up."""

import pytest

from benchmarks.peer_decoders import Flashlight
from corpora.support.errors import InputError
from lm_builder.export.targets import ExportOptions, export_model
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.search.decoder import Decoder
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import STYLES

pytest.importorskip("flashlight.lib.text.decoder.kenlm")

HEARD, SAID = "a k[oe]rtben álln[ea]k a bankban ", "a kertben állnak a bankban"


@pytest.mark.parametrize("frames_each", [1, 3])
@pytest.mark.parametrize("style", STYLES)
def test_lexicon_decoder_mends_the_audio_and_builds_a_new_word(
    style, frames_each, make_model, letters, speak, tmp_path
):
    model, frames = make_model(style), speak(HEARD, letters, frames_each)
    export_model(model, "flashlight", tmp_path, ExportOptions(tokens=letters))
    decoder = Flashlight(tmp_path)
    ours = Decoder(model, letters).best(frames, Weights())
    assert decoder.decode(frames)[0] == ours == SAID.split()
    _, units = decoder.decode(speak("a házakban laknak ", letters, frames_each))
    cut = (["a"], ["ház", "ak", "ban"], ["lak", "nak"])
    assert units == model.marking.sentence([model.marking.mark(word) for word in cut])


def test_a_word_model_needs_no_first_frames(make_model, letters, speak, tmp_path):
    options = ExportOptions(letters, quantize=8)
    record = export_model(make_model(whole_words=True), "flashlight", tmp_path, options)
    assert record.decoder["first_frames"] == []
    assert Flashlight(tmp_path).decode(speak("a k[oe]rtben ", letters))[1] == ["a", "kertben"]


def test_a_character_model_is_decoded_without_a_lexicon_in_the_tokens_case(
    make_model, speak, tmp_path
):
    spelled = [" ".join(map("-".join, text.split())) for text in ["a kertben állnak", "a ház"] * 3]
    tokens = AcousticTokens(("<pad>", "|", *"AÁBEHKLNORTZ"))
    model, options = make_model("tag", spelled, order=6), ExportOptions(tokens, structure="probing")
    assert export_model(model, "flashlight", tmp_path, options).decoder["lexicon_free"]
    heard = speak("A K[OE]RTBEN ÁLLN[EA]K ", tokens)
    assert Flashlight(tmp_path).decode(heard)[0] == ["A", "KERTBEN", "ÁLLNAK"]
    assert Decoder(model, tokens).best(heard, Weights()) == ["a", "kertben", "állnak"]


def test_pieces_that_last_several_frames_are_not_doubled(make_model, speak, tmp_path):
    model = make_model("sentencepiece")
    tokens = AcousticTokens(("<blk>", *model.units[3:]))
    export_model(model, "flashlight", tmp_path, ExportOptions(tokens))
    heard = speak(["▁a", "▁kert", ("ban", "ben")], tokens, frames_each=3)
    ours = Decoder(model, tokens).best(heard, Weights())
    assert Flashlight(tmp_path).decode(heard)[0] == ours == ["a", "kertben"]


def test_gaps_in_the_text_do_not_make_it_print_unk(model_with_gaps, speak, tmp_path):
    tokens = AcousticTokens(("<blk>", "<unk>", "▁a", "▁ház", "▁kert"))
    export_model(model_with_gaps, "flashlight", tmp_path, ExportOptions(tokens))
    heard = speak(["▁a", ("<unk>", "▁kert"), "▁ház"], tokens)
    assert Flashlight(tmp_path).decode(heard)[0] == ["a", "kert", "ház"]


def test_lexicon_free_refuses_morphs(make_model, letters, tmp_path):
    with pytest.raises(InputError, match="one token at a time"):
        export_model(
            make_model(), "flashlight", tmp_path, ExportOptions(letters, lexicon_free=True)
        )
