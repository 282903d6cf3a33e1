import json

import numpy as np
import pytest

from lm_builder.export.targets import ExportOptions, export_model
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.recognition.search.decoder import Decoder
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import STYLES

kaldi_decoder = pytest.importorskip("kaldi_decoder")
kaldifst = pytest.importorskip("kaldifst")

# The audio favours "kort" and "állnek", and "bankban" is in no training sentence.
HEARD, SAID = "a k[oe]rtben álln[ea]k a bankban", "a kertben állnak a bankban"


def units_from_exported_graph(folder, frames):
    graph = kaldifst.StdVectorFst.read(str(folder / "HLG.fst"))
    search = kaldi_decoder.FasterDecoder(graph, kaldi_decoder.FasterDecoderOptions(beam=30))
    search.decode(kaldi_decoder.DecodableCtc(frames))
    assert search.reached_final()
    labels = kaldifst.get_linear_symbol_sequence(search.get_best_path()[1])[2]
    words = [line.split()[0] for line in (folder / "words.txt").read_text().splitlines()]
    return [words[label] for label in labels]


@pytest.mark.parametrize("style", STYLES)
def test_exported_graph_mends_the_audio_and_builds_a_new_word(
    style, make_model, letters, speak, tmp_path
):
    model = make_model(style)
    export_model(model, "kaldi", tmp_path, ExportOptions(tokens=letters))
    for heard in (HEARD, f" {HEARD.replace(' ', '  ')} "):
        frames = speak(heard, letters)
        rejoined = model.marking.rejoin_units(units_from_exported_graph(tmp_path, frames))
        assert rejoined.words == Decoder(model, letters).best(frames, Weights())
        assert (rejoined.words, rejoined.faults) == (SAID.split(), 0)


def test_the_exported_weights_act_as_they_do_in_decoding(make_model, letters, speak, tmp_path):
    model = make_model()
    decoder = Decoder(model, letters)
    frames = speak([*"ház", ("|", "<pad>"), *"b", ("e", "a"), "n"], letters)
    outcomes = set()
    for weights in (Weights(0, -3), Weights(0.01, 3), Weights(1, 0)):
        export_model(model, "kaldi", tmp_path, ExportOptions(letters, **weights.as_json()))
        words = model.marking.rejoin(" ".join(units_from_exported_graph(tmp_path, frames)))
        assert words.split() == decoder.best(frames, weights)
        outcomes.add(words)
    assert outcomes == {"ház ben", "házben", "házban"}


def test_commands_from_export_to_word_error_rate(cli, make_model, letters, speak, write, tmp_path):
    write_arpa(make_model("both").language_model, tmp_path / "lm.arpa")
    write("vocab.json", json.dumps({name: n for n, name in enumerate(letters.symbols)}))
    write("text", f"u1 {SAID}\nu2 a házban\n")
    np.savez(tmp_path / "heard.npz", u1=speak(HEARD, letters), u2=speak("a házb[ea]n", letters))
    model = ("lm.arpa", "--marking", "both", "--tokens", "vocab.json")
    cli("export", *model, "--to", "kaldi", "-o", "lang", cwd=tmp_path)
    assert (tmp_path / "lang" / "HLG.fst").is_file()
    lists = cli("decode", *model, "heard.npz", "--nbest", 3, "--ac-cost", "ac", cwd=tmp_path).stdout
    assert "u2-1 a házban\nu2-2 a házben\n" in lists
    assert len((tmp_path / "ac").read_text().splitlines()) == lists.count("\n")
    scored = cli("wer", "text", "-", "--format", "nbest", "--json", stdin=lists, cwd=tmp_path)
    assert json.loads(scored.stdout).items() >= {"wer": 0, "words": 7}.items()
