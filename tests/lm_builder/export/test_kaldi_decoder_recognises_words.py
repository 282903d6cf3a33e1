import json
import math

import numpy as np
import pytest

from corpora.support.errors import InputError
from lm_builder.export.targets import ExportOptions, export_model
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.search.decoder import Decoder
from lm_builder.recognition.search.decoding import Decoding
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import STYLES

kaldi_decoder = pytest.importorskip("kaldi_decoder")
kaldifst = pytest.importorskip("kaldifst")
pytest.importorskip("kaldilm")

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
        units = units_from_exported_graph(tmp_path, speak(heard, letters))
        rejoined = model.marking.rejoin_units(units)
        assert (rejoined.words, rejoined.faults) == (SAID.split(), 0)


@pytest.mark.parametrize("style", STYLES)
def test_decoding_follows_the_audios_word_boundaries(style, make_model, letters, speak):
    decoder = Decoder(make_model(style), letters)
    assert decoder.best(speak(HEARD, letters), Weights()) == SAID.split()
    assert decoder.best(speak("ház ak ban", letters), Weights()) == ["ház", "ak", "ban"]
    assert decoder.best(speak(" ", letters), Weights()) == []


@pytest.mark.parametrize("order", [1, 8])
def test_any_order_decodes(order, make_model, letters, speak):
    decoder = Decoder(make_model(order=order), letters)
    assert decoder.best(speak("a házakban", letters), Weights()) == ["a", "házakban"]


def test_a_doubled_letter_needs_a_blank_between(make_model, letters, speak):
    decoder = Decoder(make_model("left", ["al-l al-l al-l al"]), letters)
    assert decoder.best(speak("all", letters), Weights()) == ["all"]
    assert decoder.best(speak("al", letters, frames_each=5), Weights()) == ["al"]


@pytest.mark.parametrize("style", STYLES)
def test_nbest_lists_are_distinct_and_their_costs_are_the_models(style, make_model, letters, speak):
    model, weights = make_model(style), Weights(0.3, 1.0)
    frames = speak("a házb[ea]n lak[ao]k", letters, frames_each=1)
    listed = Decoder(model, letters).nbest(frames, weights, 4)
    assert {" ".join(found.words) for found in listed} == {
        f"a házb{first}n lak{second}k" for first in "ea" for second in "ao"
    }
    totals = [found.acoustic_cost + weights.lm_weight * found.lm_cost for found in listed]
    assert totals == sorted(totals)
    [heard] = [found for found in listed if found.words == ["a", "házben", "lakak"]]
    assert heard.acoustic_cost == pytest.approx(-frames.max(axis=1).sum(), abs=0.01)
    [seen] = Decoder(model, letters).nbest(speak("a házban lakik", letters), weights, 1)
    marked = [model.marking.mark(word) for word in (["a"], ["ház", "ban"], ["lak", "ik"])]
    [expected] = model.score([" ".join(model.marking.sentence(marked))]).log10_probability
    assert seen.lm_cost == pytest.approx(-math.log(10) * expected, abs=0.02)


def test_the_exported_weights_act_as_they_do_in_decoding(make_model, letters, speak, tmp_path):
    model = make_model()
    decoder = Decoder(model, letters)
    frames = speak([*"ház", ("|", "<pad>"), *"b", ("e", "a"), "n"], letters)
    outcomes = set()
    for weights in (Weights(0.01, -3), Weights(0.01, 3), Weights(1, 0)):
        export_model(model, "kaldi", tmp_path, ExportOptions(letters, **weights.as_json()))
        words = model.marking.rejoin(" ".join(units_from_exported_graph(tmp_path, frames)))
        assert words.split() == decoder.best(frames, weights)
        outcomes.add(words)
    assert outcomes == {"ház ben", "házben", "házban"}


def test_upper_case_tokens_and_a_blank_at_the_end(make_model, speak, messages):
    tokens = AcousticTokens((" ", *"AÁBEHIKLNORTZ", "<blk>"))
    decoder = Decoder(make_model(), tokens)
    assert decoder.best(speak(list("A HÁZBAN"), tokens), Weights()) == ["a", "házban"]
    assert "case differs" in messages()


def test_pieces_are_decoded_as_themselves(make_model, speak):
    model = make_model("sentencepiece", ["ház-ak -ak", "kert-ek ház"])
    tokens = AcousticTokens(("<blk>", *model.units[3:]))
    frames = speak(["▁ház", ("ek", "ak"), "▁", "ak"], tokens)
    assert Decoder(model, tokens).best(frames, Weights()) == ["házak", "ak"]


def test_a_lexicon_lets_a_word_model_decode_phones(make_model, speak, write):
    model = make_model("left", ["two to", "to two too"], whole_words=True)
    tokens = AcousticTokens(("<eps>", "T", "UW", "SPN"))
    lexicon = write("lexicon", "<UNK> SPN\ntwo T UW\nto T UW\ntoo T UW\n")
    decoder = Decoder(model, tokens, lexicon)
    assert decoder.best(speak(["T", "UW"] * 3, tokens), Weights()) == ["to", "two", "too"]
    with pytest.raises(InputError, match="no token parts words"):
        Decoder(model, tokens)


def test_tuning_finds_the_weight_that_dev_needs(make_model, letters, speak, write, tmp_path):
    # Dev's speaker really says "házben", which only a small LM weight lets through.
    frames = speak("a házb[eoa]n", letters, frames_each=3)
    np.savez(tmp_path / "dev.npz", first=frames, second=frames)
    np.savez(tmp_path / "test.npz", third=frames)
    arguments = make_model(), tmp_path / "test.npz", letters
    assert dict(Decoding(*arguments).best()) == {"third": ["a", "házban"]}
    reference = write("text", "first a házben\nsecond a házben\n")
    tuned = Decoding(*arguments, dev_reference=reference, dev_emissions=tmp_path / "dev.npz")
    assert dict(tuned.best()) == {"third": ["a", "házben"]}
    with pytest.raises(InputError, match="none of its ids"):
        Decoding(*arguments, dev_reference=reference)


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
