"""The search against brute force and against HLG, and against itself in chunks and threads."""

import math
from collections import defaultdict
from concurrent.futures import ThreadPoolExecutor
from itertools import groupby, pairwise, product

import numpy as np
import pytest

from lm_builder import AcousticTokens, Beam, Decoder, ExportOptions, Weights, export_model
from lm_builder.recognition.search import stream
from lm_builder.recognition.search.records import new_room
from segmentation.units.marking import STYLES
from tests.lm_builder.models.text_scorer import summed_cuts

SENTENCES = ["a-b ab", "ab-a b", "b-b-a", "ba ab-ba a", "a a-ab", "b ba-b"]
LETTERS = AcousticTokens(("<blk>", "|", "a", "b"))
PIECES = AcousticTokens(("▁", "▁a", "b", "ab", "<blk>"))
EVERYTHING = Beam(1000, 100_000, 1000)


def random_frames(seed, length, tokens, sharpness=2.0):
    logits = sharpness * np.random.default_rng(seed).normal(size=(length, len(tokens.symbols)))
    return (logits - np.log(np.exp(logits).sum(axis=1, keepdims=True))).astype(np.float32)


def acoustic_costs(frames, tokens):
    """Of every text, summed over all paths that spell it."""
    probability = defaultdict(float)
    for path in product(range(len(tokens.symbols)), repeat=len(frames)):
        spelled = "".join(tokens.symbols[token] for token, _ in groupby(path))
        words = spelled.replace("<blk>", "").replace("|", " ").replace("▁", " ").split()
        probability[" ".join(words)] += math.exp(frames[range(len(path)), path].sum(dtype=float))
    return {text: -math.log(value) for text, value in probability.items()}


@pytest.mark.parametrize("style", STYLES)
@pytest.mark.parametrize(("tokens", "length"), [(LETTERS, 5), (PIECES, 4)])
def test_the_search_equals_brute_force(make_model, style, tokens, length):
    model = make_model(style, SENTENCES)
    decoder = Decoder(model, tokens, beam=EVERYTHING)
    for seed, weights in enumerate([Weights(1, -1), Weights(0.4, 0.5, None, 1.5), Weights(0)]):
        frames = random_frames(seed, length, tokens)
        acoustic = acoustic_costs(frames, tokens)
        language = {text: -summed_cuts.log_probability(model, text) for text in acoustic}
        ranked = sorted(
            acoustic, key=lambda text: weights.cost(acoustic[text], language[text], text.split())
        )
        assert decoder.decode(frames, weights).text == ranked[0]
        listed = decoder.nbest(frames, weights, 1000)
        assert [" ".join(found.words) for found in listed] == ranked
        np.testing.assert_allclose(
            [found[1:] for found in listed],
            [(acoustic[text], language[text]) for text in ranked],
            atol=1e-4,
        )


@pytest.mark.parametrize("style", STYLES)
def test_the_search_finds_the_words_of_the_exported_graph(
    make_model, letters, speak, style, tmp_path
):
    from tests.lm_builder.export.test_kaldi_decoder_recognises_words import (
        units_from_exported_graph,
    )

    model, weights = make_model(style), Weights(1, 0)
    export_model(model, "kaldi", tmp_path, ExportOptions(letters, **weights.as_json()))
    decoder = Decoder(model, letters, beam=Beam(30, 500), closed_vocabulary=True)
    for heard in (
        "a h[aá]z[eo]kb[ea]n l[oa]kn[ea]k",
        "a b[ea]nk[ao]kk[ea]l [aá]ll",
        "ke[lr]t[ae]k",
    ):
        frames = speak(heard, letters)
        units = units_from_exported_graph(tmp_path, frames)
        assert decoder.best(frames, weights) == model.marking.rejoin_units(units).words


@pytest.mark.parametrize("tokens", [LETTERS, PIECES])
@pytest.mark.parametrize("beam", [Beam(), Beam(14, 2000)])
def test_streaming_in_any_chunks_equals_decoding_at_once(make_model, tokens, beam):
    decoder, hotwords = Decoder(make_model("tag", SENTENCES), tokens, beam=beam), ["abba", "b a"]
    for seed in range(4):
        frames = random_frames(seed, 400, tokens, 4)
        cuts = sorted(np.random.default_rng(seed).integers(0, 401, 10 ** (seed % 3 + 1)))
        search, words = decoder.stream(hotwords=hotwords), []
        for start, end in pairwise([0, *cuts, 400]):
            words += search.feed(frames[start:end]).final
        assert words
        assert words + search.finish() == decoder.decode(frames, hotwords=hotwords).words


def test_a_cramped_room_changes_nothing(make_model, monkeypatch):
    model, frames = make_model("both", SENTENCES), random_frames(0, 300, LETTERS)
    roomy = Decoder(model, LETTERS, beam=Beam(12, 64))
    expected = roomy.decode(frames), roomy.nbest(frames)
    monkeypatch.setattr(stream, "_POOL_RECORDS", 140)
    monkeypatch.setattr(stream, "new_room", lambda pool, *sizes: new_room(pool, *sizes or (2, 8)))
    cramped = Decoder(model, LETTERS, beam=Beam(12, 64))
    assert (cramped.decode(frames), cramped.nbest(frames)) == expected


def test_an_hour_of_frames_takes_no_more_room_than_a_minute(make_model):
    search, sizes = Decoder(make_model("left", SENTENCES), LETTERS).stream(), set()
    for minute in range(60):
        partial = search.feed(random_frames(minute, 3000, LETTERS, 4))
        assert len(partial.pending) < 30 < len(partial.final)
        sizes.add((len(search.room.steps), len(search.room.pool.records)))
    assert len(sizes) == 1
    assert search.finish()[-1].end == pytest.approx(3600, abs=1)


def test_one_decoder_serves_many_threads(make_model):
    decoder = Decoder(make_model("right", SENTENCES), LETTERS)
    batch = [random_frames(seed, 200, LETTERS) for seed in range(40)]
    alone = [decoder.decode(frames) for frames in batch]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(decoder.decode, batch)) == alone
    assert decoder.decode_batch(np.stack(batch)) == alone
    assert decoder.decode_batch({"u": batch[3]}) == {"u": alone[3]}


def test_a_recipe_halves_the_errors_on_real_russian_speech(data, tmp_path):
    from lm_builder import run

    folder = data / "asr/ru-ctc"
    files = {"emissions": "dev.npz", "tokens": "tokens.txt", "references": "dev.ref"}
    recipe = {
        "corpus": {"train": str(folder / "lm-train.txt.xz"), "language": "ru"},
        "segmenters": [{"type": "sentencepiece", "vocab_size": 1000, "model": "bpe"}],
        "marking": ["tag"],
        "asr": {key: str(folder / name) for key, name in files.items()},
        "models": [{"type": "ngram", "order": 5}],
    }
    [row] = run(recipe, tmp_path).rows
    assert row.wer < 0.17 < 0.34 < row.asr["greedy_wer"]
