import json
import math

import numpy as np
import pytest

from corpora.support.errors import InputError
from lm_builder import Beam, load_model, run
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.search.decoder import Decoder
from lm_builder.recognition.search.decoding import Decoding
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import STYLES

# The audio favours "kort" and "állnek", and "bankban" is in no training sentence.
HEARD, SAID = "a k[oe]rtben álln[ea]k a bankban", "a kertben állnak a bankban"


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
    assert seen.lm_cost == pytest.approx(-math.log(10) * expected, abs=1e-6)


def test_upper_case_tokens_and_a_blank_at_the_end(make_model, speak):
    tokens = AcousticTokens((" ", *"AÁBEHIKLNORTZ", "<blk>"))
    decoder = Decoder(make_model(), tokens)
    assert decoder.best(speak(list("A HÁZBAN"), tokens), Weights()) == ["a", "házban"]


def test_pieces_are_decoded_as_themselves(make_model, speak):
    model = make_model("sentencepiece", ["ház-ak -ak", "kert-ek ház"])
    tokens = AcousticTokens(("<blk>", *model.units[3:]))
    frames = speak(["▁ház", ("ek", "ak"), "▁", "ak"], tokens)
    assert Decoder(model, tokens).best(frames, Weights()) == ["házak", "ak"]


def test_the_bonus_does_not_pay_for_a_long_piece_that_was_never_said(make_model, letters, speak):
    model = make_model("sentencepiece", ["a házakbanlakokkal"] * 3 + ["a"])
    tokens = AcousticTokens(("<blk>", *model.units[3:]))
    decoder = Decoder(model, tokens)
    assert decoder.best(speak(["▁a"], tokens), Weights(0.8, letter_bonus=1.5)) == ["a"]
    assert decoder.weights.letter_bonus < Decoder(model, letters).weights.letter_bonus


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
    names = [f"dev{number}" for number in range(30)]
    np.savez(tmp_path / "dev.npz", **dict.fromkeys(names, frames))
    np.savez(tmp_path / "test.npz", third=frames)
    arguments = make_model(), tmp_path / "test.npz", letters
    assert dict(Decoding(*arguments).best()) == {"third": ["a", "házban"]}
    reference = write("text", "".join(f"{name} a házben\n" for name in names))
    tuned = Decoding(*arguments, dev_reference=reference, dev_emissions=tmp_path / "dev.npz")
    assert dict(tuned.best()) == {"third": ["a", "házben"]}
    with pytest.raises(InputError, match="none of its ids"):
        Decoding(*arguments, dev_reference=reference)


def test_pieces_need_not_be_the_models_units(make_model, speak):
    tokens = AcousticTokens(("<blk>", "▁a", "▁h", "<0xC3>", "<0xA1>", "zb", "en", "an", "▁"))
    frames = speak(["▁", "▁a", "▁h", "<0xC3>", "<0xA1>", "zb", ("en", "an")], tokens)
    for style in STYLES:
        assert Decoder(make_model(style), tokens).decode(frames).text == "a házban"


@pytest.mark.parametrize(
    ("symbols", "said"),
    [
        (("a", "Ġa", "ĠhÃ", "¡zb", "en", "an"), ["a", "ĠhÃ", "¡zb", ("en", "an")]),
        (("a", "ház", "##b", "##en", "##an"), ["a", "ház", "##b", ("##en", "##an")]),
        (("|", *"abehnz", "\u0301"), [*"a|ha\u0301zb", ("e", "a"), "n"]),
        (("|", *"aAábehHnz,.", "<unk>"), [*"A,|Ház", "<unk>", "b", ("e", "a"), "n", "."]),
    ],
    ids=["byte-level", "word pieces", "an accent of its own", "case and punctuation"],
)
def test_other_kinds_of_token_spell_the_same_words(make_model, speak, symbols, said):
    tokens = AcousticTokens(("<blk>", *symbols))
    model = make_model(sentences=["a ház-ban"] * 3)
    assert Decoder(model, tokens).decode(speak(said, tokens)).text == "a házban"


def test_tokens_of_another_script_are_refused(make_model):
    with pytest.raises(InputError, match="one language"):
        Decoder(make_model(), ["<blk>", "|", *"абвгд"])


def test_a_word_model_lets_a_clear_new_word_through_unless_it_is_closed(make_model, letters, speak):
    model, frames = make_model(whole_words=True), speak("a kertbe", letters, frames_each=3)
    assert Decoder(model, letters).decode(frames).text == "a kertbe"
    closed = Decoder(model, letters, beam=Beam(40, 200), closed_vocabulary=True)
    assert closed.decode(frames).text == "a kertben"


def test_a_lexicon_spells_morphs_by_their_place(make_model, speak, write):
    tokens = AcousticTokens(("<eps>", "H", "A:", "Z", "O", "K", "G"))
    lexicon = write("lexicon", "ház H A: Z\nak O K\n+ak O G\na O\n")
    decoder = Decoder(make_model(), tokens, lexicon)
    [first, second] = decoder.decode(speak(["O", "H", "A:", "Z", "O", "G"], tokens)).words
    assert (first.word, second.word) == ("a", "házak")
    assert (second.start, second.end) == pytest.approx((0.06, 0.34))
    assert decoder.decode(speak(["H", "A:", "Z", "O", "K"], tokens)).text == "ház ak"


def test_words_have_their_times_and_the_doubtful_one_a_low_confidence(make_model, letters, speak):
    decoder = Decoder(make_model(), letters, frame_seconds=0.01)
    words = decoder.decode(speak("a házb[ea]n lakik", letters), Weights(0.05)).words
    times = [time for word in words for time in (word.start, word.end)]
    assert times == pytest.approx([0, 0.02, 0.06, 0.23, 0.27, 0.41])
    assert words[1].confidence < 0.7 < 0.99 < min(words[0].confidence, words[2].confidence)


@pytest.mark.parametrize("whole_words", [False, True])
def test_hotwords_come_with_the_call_and_need_not_be_in_the_text(make_model, speak, whole_words):
    tokens = AcousticTokens(("<pad>", "|", *"aábehiklnortzx"))
    decoder = Decoder(make_model(whole_words=whole_words), tokens, closed_vocabulary=True)
    frames = speak("a b[aá]n[kx] lakik", tokens)
    assert "bánx" not in decoder.decode(frames).text
    for hotwords in ({"bánx": 9}, ["a Bánx\t9", "a bánxi", "bá"], {"bánx lakik": 9}):
        assert decoder.decode(frames, hotwords=hotwords).text == "a bánx lakik"
    is_open, frames = Decoder(decoder.model, tokens), speak("a házban lakik", tokens)
    for unsaid in ({"házban áll": 15}, {"házbankok": 15}, {"ázban": 5}):
        assert is_open.decode(frames, hotwords=unsaid).text == "a házban lakik"
    with pytest.raises(InputError, match="line 1"):
        decoder.decode(frames, hotwords=["bánx\tvery"])
    with pytest.raises(InputError, match="list of phrases"):
        decoder.decode(frames, hotwords="bánx")


def test_the_api_checks_frames_as_the_command_does(make_model, letters, speak):
    decoder, frames = Decoder(make_model(), letters), speak(HEARD, letters)
    padded = np.vstack([frames, np.full((40, frames.shape[1]), -100)])
    eager = Weights(0.5, -1.5)
    for given in (np.exp(frames), frames[None] + 9, padded, frames.astype(np.float16).tolist()):
        assert decoder.best(given, eager) == SAID.split()
    assert decoder.best(frames[:0]) == []
    for given, cause in (
        (frames[:, :-1], "shape"),
        (frames * np.nan, "NaN"),
        (frames.T, "columns"),
    ):
        with pytest.raises(InputError, match=cause):
            decoder.best(given)


def test_tuned_weights_are_saved_for_one_acoustic_model(recipe_for, speak, tmp_path):
    letters = AcousticTokens(("<pad>", "|", *"abcdefghijklmnopqrstuvwxyzáéíóöőúüű"))
    folder = tmp_path / run(recipe_for(), tmp_path).rows[0].path
    heard = {name: speak("a házb[eoa]n", letters, frames_each=3) for name in "uv"}
    said = dict.fromkeys(heard, "a házben")
    tuned = Decoding(folder, heard, letters, dev_reference=said, save_weights=True).dev_weights
    other = Decoder(folder, letters, acoustic="another").weights
    assert Decoder(load_model(folder), letters).weights == tuned != other
    assert Decoder(folder, letters).decode(heard["u"]).text == "a házben"


def test_the_command_prints_times_and_guards_its_inputs(cli, make_model, letters, speak, write):
    folder = write("tokens", "\n".join(letters.symbols)).parent
    write_arpa(make_model().language_model, folder / "lm.arpa")
    np.savez(folder / "e.npz", u=speak("a k[oe]rt", letters))
    write("hot", "kort\t20\r\n")
    decode = ("decode", "lm.arpa", "e.npz", "--tokens", "tokens")
    ctm = cli(*decode, "--format", "ctm", "--hotwords", "hot", cwd=folder).stdout.splitlines()
    assert [line.split()[:5] for line in ctm] == [
        ["u", "1", "0.000", "0.040", "a"],
        ["u", "1", "0.120", "0.220", "kort"],
    ]
    record = json.loads(cli(*decode, "--format", "jsonl", cwd=folder).stdout)
    assert (record["id"], record["text"]) == ("u", "a kert")
    assert list(record["words"][1]) == ["word", "start", "end", "confidence"]
    refused = cli(*decode, "--nbest", 2, "--ac-cost", "e.npz", cwd=folder, status=2)
    assert "input" in refused.stderr
