"""HLG in sherpa-onnx's offline decoder, behind an acoustic model that replays given scores."""

import random

import numpy as np
import pytest

from benchmarks.peer_decoders import sherpa_onnx_results
from lm_builder.export.targets import ExportOptions, export_model
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.search.decoder import Decoder
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import STYLES

pytest.importorskip("sherpa_onnx")

LETTERS = "aábehiklnortz"
TOKENS = {
    "blank first": ("<pad>", "<unk>", "|", *LETTERS),
    "<unk> first": ("<unk>", " ", *LETTERS, "<blk>"),
    "separator first": ("|", *LETTERS, "[UNK]", "[PAD]", "<s>", "</s>"),
    "letter first": (*LETTERS[:5], "<blk>", "|", *LETTERS[5:]),
}
MORPHS = ["a", "ház", "ak", "ban", "lak", "nak", "kert", "áll", "ik"]
SENTENCES = ["a ház-ak-ban lak-nak", "a kert-ben áll a -ház-a", "a bank-ok-kal lak-ik"] * 3


def random_utterances(count):
    """Words of known morphs, whose tokens last 1 to 3 frames, with a blank after some."""
    generator = random.Random(0)
    for _ in range(count):
        sizes = generator.choices([1, 2, 3], k=generator.randint(1, 4))
        words = ["".join(generator.choices(MORPHS, k=size)) for size in sizes]
        text = generator.choice(["", "|"]) + "|".join(words) + generator.choice(["", "|"])
        path = []
        for token, following in zip(text, text[1:] + "$", strict=True):
            path += [token] * generator.randint(1, 3)
            path += ["_"] * (following in (token, "$", "|") or generator.random() < 0.5)
        yield words, path


@pytest.mark.parametrize("layout", TOKENS)
@pytest.mark.parametrize("style", STYLES)
def test_the_words_are_our_decoders_wherever_the_blank_stands(
    style, layout, make_model, speak, tmp_path
):
    model, tokens = make_model(style, SENTENCES), AcousticTokens(TOKENS[layout])
    columns = {"|": tokens.separator, "_": tokens.blank, **tokens.written}
    certain = np.where(np.eye(len(tokens.symbols)), 0, -20).astype(np.float32)
    said, paths = zip(*random_utterances(30), strict=True)
    utterances = [certain[[columns[token] for token in path]] for path in paths]
    gap = tokens.symbols[tokens.separator]
    utterances.append(speak(["a", gap, "k", ("o", "e"), *"rtben"], tokens))
    decoder = Decoder(model, tokens)
    ours = [decoder.best(frames, Weights()) for frames in utterances]
    assert ours == [*said, ["a", "kertben"]]

    record = export_model(model, "kaldi", tmp_path / "lang", ExportOptions(tokens))
    results = sherpa_onnx_results(tmp_path / "lang", utterances, tmp_path)
    assert [model.marking.rejoin_units(units).words for _, units in results] == ours
    text_is_right = [text.split() for text, _ in results] == ours
    assert text_is_right == (record.decoder["sherpa_onnx_result"] == "text")
    assert text_is_right == (layout in ("blank first", "<unk> first"))


@pytest.mark.parametrize("blank_place", [0, 1, 99])
def test_pieces_give_the_right_words(blank_place, make_model, speak, tmp_path):
    model = make_model("sentencepiece", ["ház-ak -ak", "kert-ek ház"])
    symbols = list(model.units[3:])
    symbols.insert(blank_place, "<blk>")
    tokens = AcousticTokens(tuple(symbols))
    export_model(model, "kaldi", tmp_path / "lang", ExportOptions(tokens))
    frames = speak(["▁ház", ("ek", "ak"), "▁", "ak"], tokens)
    [(_, units)] = sherpa_onnx_results(tmp_path / "lang", [frames], tmp_path)
    assert units == ["▁ház", "ak", "▁", "ak"]
    assert model.marking.rejoin_units(units).words == Decoder(model, tokens).best(frames, Weights())


@pytest.mark.parametrize("style", ["left", "tag"])
def test_phones_give_words_that_sound_alike(style, make_model, speak, write, tmp_path):
    model = make_model(style, ["two to", "to two too"], whole_words=True)
    tokens = AcousticTokens(("<eps>", "T", "UW"))
    options = ExportOptions(tokens, write("lexicon", "two T UW\nto T UW\ntoo T UW\n"))
    export_model(model, "kaldi", tmp_path / "lang", options)
    [(_, units)] = sherpa_onnx_results(
        tmp_path / "lang", [speak(["T", "UW"] * 3, tokens)], tmp_path
    )
    assert model.marking.rejoin_units(units).words == ["to", "two", "too"]


@pytest.mark.parametrize(("rare", "likely"), [("to", "two"), ("two", "to")])
def test_the_likelier_pronunciation_decides(rare, likely, make_model, speak, write, tmp_path):
    lexicon = write("lexiconp.txt", f"{rare} 0.1 T UW\n{likely} 1.0 T UW\n")
    model = make_model("left", ["to", "two"], whole_words=True)
    tokens = AcousticTokens(("<eps>", "T", "UW"))
    export_model(model, "kaldi", tmp_path / "lang", ExportOptions(tokens, lexicon))
    [(_, units)] = sherpa_onnx_results(tmp_path / "lang", [speak(["T", "UW"], tokens)], tmp_path)
    assert units == [likely]
