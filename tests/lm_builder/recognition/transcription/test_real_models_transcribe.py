"""whisper-tiny and wav2vec2-base-960h on LibriVox clips from Debian's pocketsphinx-testdata."""

import json
import lzma
import shutil
from itertools import islice, pairwise
from pathlib import Path

import jiwer
import numpy as np
import pytest
import soundfile
import soxr
import torch
import transformers

from lm_builder import InputError, Normalizer, TextScorer, load_model, run
from lm_builder.recognition.acoustic.audio.windows import Window
from lm_builder.recognition.acoustic.pretrained.acoustic_model import load_acoustic_model
from lm_builder.recognition.acoustic.pretrained.whisper_steps import WhisperSteps
from lm_builder.recognition.fusion.processor import FusionProcessor
from lm_builder.recognition.transcription.transcriber import Transcriber, transcribe

WHISPER, CTC = "openai/whisper-tiny", "facebook/wav2vec2-base-960h"
CLIPS, STEM = (
    Path("/usr/share/pocketsphinx/test/data/librivox"),
    "sense_and_sensibility_01_austen_64kb",
)
SAID = {
    "0880": "he was not an ill disposed young man",
    "0890": "unless to be rather cold hearted and rather selfish is to be ill disposed",
    "0930": "he might even have been made amiable himself",
}


def wer(said, text):
    return jiwer.wer(said, " ".join(Normalizer().words(str(text).replace("-", " "))))


@pytest.fixture(scope="module")
def clips():
    if not CLIPS.is_dir():
        pytest.skip("Debian's pocketsphinx-testdata is not installed")
    return {name: soundfile.read(CLIPS / f"{STEM}-{name}.wav", dtype="float32")[0] for name in SAID}


@pytest.fixture(scope="module")
def folder(clips, data, tmp_path_factory):
    folder = tmp_path_factory.mktemp("speech")
    (folder / "audio").mkdir()
    for name, samples in clips.items():
        soundfile.write(folder / f"audio/{name}.wav", samples, 16_000)
    (folder / "said.txt").write_text("".join(f"{name} {text}\n" for name, text in SAID.items()))
    with lzma.open(data / "asr/en-ctc/lm-train.txt.xz", "rt") as lines:
        (folder / "train.txt").write_text("".join(islice(lines, 0, None, 6)))
    return folder


def recipe_in(folder, **settings):
    return {
        "corpus": {"train": str(folder / "train.txt"), "language": "en"},
        "segmenters": [{"type": "char"}],
        "models": [{"type": "ngram", "order": 5}],
        **settings,
    }


@pytest.fixture(scope="module")
def model(folder):
    return folder / run(recipe_in(folder), folder).rows[0].path


@pytest.fixture(scope="module")
def fused(model):
    return Transcriber(model, WHISPER)


@pytest.fixture(scope="module")
def network():
    return transformers.WhisperForConditionalGeneration.from_pretrained(WHISPER, dtype="float32")


def transcripts(transcriber, audio):
    return {one.name: one.transcript() for one in transcriber.each(audio)}


@torch.inference_mode()
def test_our_layers_give_the_logits_of_transformers(clips, network):
    """Hypotheses fork and die at random, and a window leaves the batch."""
    whisper, random = (
        load_acoustic_model(WHISPER, "en", "cpu", float32=True),
        np.random.default_rng(0),
    )
    sounds = [clips["0880"], clips["0930"]]
    encoded = whisper.encode([Window(0, sound) for sound in sounds])
    features = whisper.features(sounds[1], sampling_rate=16_000, return_tensors="pt")
    theirs = network.model.encoder(features.input_features).last_hidden_state
    assert torch.allclose(encoded[1:], theirs, atol=5e-3)
    steps, texts = WhisperSteps(whisper, encoded), [[()], [()]]
    for step in range(30):
        if step == 25:
            steps.remove(0)
            del texts[0]
        extensions = [
            random.integers([len(own), 5000], size=(random.integers(1, 6), 2)).tolist()
            for own in texts
        ]
        texts = [
            [(*own[at], token) for at, token in new]
            for own, new in zip(texts, extensions, strict=True)
        ]
        states = steps.step(extensions)
    expected = network(
        encoder_outputs=(theirs.expand(len(states), -1, -1),),
        decoder_input_ids=torch.tensor(texts[0]),
    )
    assert torch.allclose(steps.logits(states), expected.logits[:, -1], atol=0.02)


def test_the_command_keeps_the_good_files_and_whispers_writing(cli, clips, model, tmp_path):
    stereo = np.column_stack([soxr.resample(clips["0930"], 16_000, 44_100)] * 2)
    soundfile.write(tmp_path / "good.flac", stereo, 44_100)
    soundfile.write(tmp_path / "empty.wav", np.zeros(0), 16_000)
    (tmp_path / "bad.wav").write_text("no sound")
    done = cli("transcribe", model, tmp_path, "--acoustic", WHISPER, "--format", "jsonl", status=1)
    empty, good = map(json.loads, done.stdout.splitlines())
    assert "bad.wav" in done.stderr
    assert empty == {"id": "empty", "text": "", "words": []}
    assert wer(SAID["0930"], good["text"]) <= 2 / 8
    assert good["text"].startswith("He ") and good["text"].endswith(".")


def test_a_long_recording_keeps_its_words_and_their_times(clips, fused):
    pause = np.zeros(11 * 16_000, np.float32)
    parts = [clips["0880"], pause, clips["0890"], pause, clips["0930"]]
    words = transcripts(fused, np.concatenate(parts))["1"].words
    edges = np.cumsum([0, *map(len, parts)]) / 16_000
    assert edges[-1] > 30
    for said, start, end in zip(SAID.values(), edges[::2], edges[1::2], strict=True):
        inside = [one.word for one in words if start - 0.5 < one.start <= one.end < end + 0.5]
        assert wer(said, " ".join(inside)) < 0.4
    assert all(first.end <= second.start for first, second in pairwise(words))


def test_silence_and_noise_get_no_words(fused):
    noise = np.random.default_rng(0).normal(size=5 * 16_000)
    found = transcripts(fused, {"zeros": 0 * noise, "hiss": 0.002 * noise, "noise": 0.1 * noise})
    assert [one.text for one in found.values()] == [""] * 3


def test_a_hotword_wins_where_it_fits_and_only_there(clips, model):
    hotwords = {"amiable him self": 9, "Budapest": 0}
    found = transcribe(model, clips["0930"], WHISPER, hotwords=hotwords)
    assert found["1"].text.endswith("made amiable him self.")


def test_tuning_encodes_each_clip_once_and_its_weights_are_kept(
    clips, model, tmp_path, monkeypatch
):
    model, encoded = shutil.copytree(model, tmp_path / "model"), []
    kind = type(load_acoustic_model(WHISPER, "en"))
    encode = kind.encode
    monkeypatch.setattr(
        kind, "encode", lambda self, some: encoded.extend(some) or encode(self, some)
    )
    found = transcribe(model, clips, WHISPER, dev_reference=SAID, save_weights=True)
    assert len(encoded) == len(found) == 3
    assert (
        Transcriber(model, WHISPER).weights
        == found.weights
        != Transcriber(model, WHISPER, lm_weight=0).weights
    )


@pytest.mark.parametrize("acoustic", [WHISPER, CTC])
def test_a_second_pass_gives_its_share_of_the_costs(acoustic, clips, folder, model, tmp_path):
    bigram = recipe_in(folder, models=[{"type": "ngram", "order": 2}])
    second = load_model(tmp_path / run(bigram, tmp_path, cache=folder / "cache").rows[0].path)
    transcriber = Transcriber(model, acoustic, second_pass=second, second_pass_weight=0.25)
    [found] = transcriber.each(clips["0890"])
    listed = found.nbest()
    texts = [" ".join(second.normalizer.words(" ".join(one.words))) for one in listed]
    own = -TextScorer(load_model(model)).score(texts)
    other = -np.log(10) * second.score(texts).log10_probability
    assert [one.lm_cost for one in listed] == pytest.approx(0.75 * own + 0.25 * other, abs=1e-3)
    assert len(listed) > 1 and found.transcript().text.split() == listed[0].words


def test_the_processor_steers_generate(clips, model, network):
    processor = transformers.AutoProcessor.from_pretrained(WHISPER)
    inputs = processor(clips["0880"], sampling_rate=16_000, return_tensors="pt")
    fusion = FusionProcessor(model, processor, hotwords=["ill disposed"])
    tokens = network.generate(
        **inputs, language="en", num_beams=3, return_timestamps=True, logits_processor=[fusion]
    )
    text = processor.tokenizer.decode(tokens[0], decode_with_timestamps=True)
    assert "<|0.00|> He was not" in text
    assert "ill disposed" in text.replace("-", " ")


def test_a_ctc_model_gives_the_stored_emissions_and_the_words(clips, data, model):
    transcriber = Transcriber(model, CTC)
    audio = {
        "clip": clips["0880"],
        "late": np.pad(clips["0930"], (21 * 16_000, 0)),
        "none": np.zeros(0),
    }
    clip, late, none = transcriber.each(audio)
    stored = np.load(data / "asr/en-ctc/clean.npz")[f"{STEM}-0880"].astype(np.float32)
    assert np.abs(np.exp(clip.heard[: len(stored) - 1]) - np.exp(stored[:-1])).max() < 0.05
    assert wer(SAID["0880"], clip.transcript()) <= 2 / 8
    assert wer(SAID["0930"], late.transcript()) <= 2 / 8
    assert 21 < late.transcript().words[0].start < 21.5
    assert none.transcript().words == []


@pytest.mark.parametrize("acoustic", [WHISPER, CTC])
def test_a_recipe_runs_the_acoustic_model_once(acoustic, folder, model, tmp_path):
    asr = {"acoustic": acoustic, "audio": folder / "audio", "references": folder / "said.txt"}
    before = set((folder / "cache").glob("acoustic-*/"))
    for orders in ([2, 5], [3]):
        recipe = recipe_in(folder, asr=asr, models=[{"type": "ngram", "order": orders}])
        results = run(recipe, tmp_path, cache=folder / "cache")
        assert results.failures == {}
        assert all(row.wer < 0.4 and row.asr["words"] == 30 for row in results.rows)
    assert len(set((folder / "cache").glob("acoustic-*/")) - before) == 1


def test_a_models_own_code_is_never_run(model, write, tmp_path):
    write("own.py", f"open({str(tmp_path / 'ran')!r}, 'w')")
    write("config.json", json.dumps({"model_type": "own", "auto_map": {"AutoConfig": "own.Own"}}))
    with pytest.raises(InputError, match="code of its own"):
        transcribe(model, np.zeros(9), tmp_path)
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"language": "klingon"}, "does not know the language"),
        ({"beams": 0}, "beams is 0"),
        ({"lm_weight": -1}, "0 or more"),
        ({"dev_audio": np.zeros(9)}, "add --dev-reference"),
        ({"dev_reference": {"other": "a"}}, "none of its ids"),
    ],
)
def test_bad_options_get_a_message(options, message, model):
    with pytest.raises(InputError, match=message):
        transcribe(model, np.zeros(9), WHISPER, **options)
