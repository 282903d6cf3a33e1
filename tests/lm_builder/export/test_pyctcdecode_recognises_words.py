import json

import pytest

from benchmarks.peer_decoders import ctc_beam_decoder
from lm_builder.export.targets import ExportOptions, export_model
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.search.decoder import Decoder
from lm_builder.recognition.tuning import Weights

HEARD = "a k[oe]rtben álln[ea]k"


@pytest.mark.parametrize("form", [{}, {"structure": "probing"}, {"quantize": 8}])
@pytest.mark.parametrize("style", ["left", "right", "both", "sentencepiece"])
def test_its_port_finds_our_decoders_words(style, form, make_model, letters, speak, tmp_path):
    pytest.importorskip("ctc_beam_decoder")
    model = make_model(style, whole_words=True)
    export_model(model, "pyctcdecode", tmp_path, ExportOptions(letters, **form))
    frames = speak(HEARD, letters)
    ours = Decoder(model, letters).best(frames, Weights())
    assert ctc_beam_decoder(tmp_path).decode(frames).split() == ours == ["a", "kertben", "állnak"]


def test_the_alphabet_has_the_added_tokens_which_transformers_demands(make_model, write, tmp_path):
    listed = ["|", *"aáhz", "[UNK]", "[PAD]"]
    vocabulary = write("vocab.json", json.dumps({name: n for n, name in enumerate(listed)}))
    write("added_tokens.json", json.dumps({"<s>": 7, "</s>": 8}))
    model = make_model("left", ["a ház"], whole_words=True)
    export_model(model, "pyctcdecode", tmp_path / "out", ExportOptions(vocabulary))
    alphabet = json.loads((tmp_path / "out" / "alphabet.json").read_text(encoding="utf-8"))
    assert alphabet["labels"] == [" ", *"aáhz", "⁇", "", "<s>", "</s>"]


def test_one_language_of_an_mms_vocabulary_is_taken(cli, make_model, write, tmp_path):
    nested = {"eng": {"<pad>": 0, "|": 1, "x": 2}, "hun": {"<pad>": 0, "|": 1, "a": 2}}
    write("vocab.json", json.dumps(nested))
    export_model(make_model("left", ["a aa"], whole_words=True), "arpa", tmp_path / "arpa")
    command = ("export", "arpa/lm.arpa", "--to", "pyctcdecode", "--tokens", "vocab.json")
    cli(*command, "--tokens-language", "hun", "-o", "out", cwd=tmp_path)
    assert json.loads((tmp_path / "out" / "alphabet.json").read_text())["labels"] == ["", " ", "a"]


def test_the_folder_has_words_in_the_tokens_case(make_model, tmp_path):
    tokens = AcousticTokens(("<pad>", "<unk>", "|", *"AÁHZK"))
    model = make_model("left", ["a ház", "a ház-ak"], whole_words=True)
    export_model(model, "pyctcdecode", tmp_path, ExportOptions(tokens))
    alphabet = json.loads((tmp_path / "alphabet.json").read_text(encoding="utf-8"))
    assert alphabet == {"labels": ["", "⁇", " ", *"AÁHZK"], "is_bpe": False}
    inner = tmp_path / "language_model"
    assert {path.name for path in inner.iterdir()} == {"attrs.json", "unigrams.txt", "lm.bin"}
    words = (inner / "unigrams.txt").read_text(encoding="utf-8").split()
    assert words == ["A", "HÁZ", "HÁZAK"]
    assert all(f"\0{word}\0".encode() in (inner / "lm.bin").read_bytes() for word in words)
