import gzip
import json

import numpy as np
import pytest
import soundfile
import torch

from corpora.support.errors import InputError
from lm_builder.recognition.acoustic.audio.listing import list_recordings
from lm_builder.recognition.acoustic.audio.windows import hear_in_batches, windows_of

RATE = 16_000


def tone(seconds, rate=RATE, hertz=440):
    return 0.5 * np.sin(2 * np.pi * hertz * np.arange(int(seconds * rate)) / rate)


def samples_of(audio, **options):
    return {one.name: np.concatenate([*one.blocks()]) for one in list_recordings(audio, **options)}


@pytest.fixture
def ramp(tmp_path):
    """Two seconds in which each sample tells its time, and the second channel its negative."""
    times = np.arange(2 * RATE) / (2 * RATE)
    soundfile.write(tmp_path / "ramp.wav", times, RATE, "FLOAT")
    soundfile.write(tmp_path / "both.wav", np.column_stack([times, -times]), RATE, "FLOAT")
    return times.astype(np.float32)


@pytest.mark.parametrize(
    ("suffix", "rate", "channels"),
    [("wav", 8_000, 1), ("WAV", 44_100, 2), ("flac", 48_000, 6), ("ogg", 22_050, 2)],
)
def test_any_rate_and_channel_count_gives_the_same_sound(suffix, rate, channels, tmp_path):
    soundfile.write(tmp_path / f"my clip.{suffix}", np.tile(tone(1, rate), (channels, 1)).T, rate)
    (tmp_path / "notes.txt").write_text("not audio")
    [(name, samples)] = samples_of(tmp_path).items()
    assert (name, len(samples)) == ("my_clip", RATE)
    assert np.abs(samples - tone(1))[500:-500].max() < 0.03


def test_samples_in_memory_come_as_libraries_give_them():
    given = {
        "floats": tone(1),
        "integers": (tone(1) * 2**15).astype(np.int16),
        "soundfile": (np.column_stack([tone(1, 8000)] * 2), 8000),
        "torchaudio": (torch.tensor(np.stack([tone(1, 48_000)] * 2)), 48_000),
        "datasets": {"array": tone(1, 44_100), "sampling_rate": 44_100},
    }
    found = samples_of(given)
    assert list(found) == list(given)
    assert all(np.abs(one - tone(1))[500:-500].max() < 1e-3 for one in found.values())
    assert len(samples_of([tone(1, 8000)], sample_rate=8000)["1"]) == RATE


def test_a_kaldi_folder_is_cut_by_its_segments(ramp, write, tmp_path):
    write("wav.scp", "\ufeffwhole ramp.wav\r\n\r\n")
    assert list(samples_of(tmp_path)) == ["whole"]
    write("segments", "a whole 0.5 1\nb whole 1.5 -1\n")
    found = samples_of(tmp_path)
    assert np.array_equal(found["a"], ramp[8000:16_000])
    assert np.array_equal(found["b"], ramp[24_000:])


def test_a_command_in_wav_scp_is_reported_and_not_run(ramp, write, tmp_path):
    listed = list_recordings(write("wav.scp", f"a touch {tmp_path / 'ran'} |\nb ramp.wav\n"))
    heard = dict(hear_in_batches(listed, lambda windows: [w.seconds for w in windows], 30, 4))
    assert "never run" in str(heard["a"])
    assert heard["b"] == [2]
    assert not (tmp_path / "ran").exists()


def test_manifests_give_their_stretches_and_channels(ramp, write, tmp_path):
    nemo = {"audio_filepath": str(tmp_path / "ramp.wav"), "offset": 0.5, "duration": 1, "text": "a"}
    for given in (write("NEMO.JSON", json.dumps(nemo)), [nemo]):
        [samples] = samples_of(given).values()
        assert np.array_equal(samples, ramp[8000:24_000])
    sources = [{"type": "file", "channels": [0, 1], "source": "both.wav"}]
    cut = {
        "id": "cut",
        "start": 0.5,
        "duration": 1.5,
        "recording": {"id": "both", "sources": sources},
        "supervisions": [{"id": "right", "start": 0.5, "duration": 0.5, "channel": 1}],
    }
    found = samples_of(write("cuts.jsonl.gz", gzip.compress(json.dumps(cut).encode())))
    assert np.array_equal(found["right"], -ramp[16_000:24_000])
    assert not samples_of(write("recordings.jsonl", json.dumps(cut["recording"])))["both"].any()


@pytest.mark.parametrize("seed", range(3))
def test_a_long_recording_is_cut_in_its_pauses_and_loses_nothing(seed):
    random = np.random.default_rng(seed)
    parts = [part for _ in range(20) for part in (tone(random.uniform(2, 9)), np.zeros(8000))]
    samples = np.concatenate(parts).astype(np.float32)
    windows = list(windows_of(list_recordings(samples)[0], 30))
    assert np.array_equal(np.concatenate([window.samples for window in windows]), samples)
    assert all(2 <= window.seconds <= 30 for window in windows)
    assert [window.start for window in windows[1:]] == pytest.approx(
        np.cumsum([window.seconds for window in windows[:-1]])
    )
    assert not any(window.samples[:800].any() for window in windows[1:])


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("wav.scp", "a\n", "wav.scp, line 1: expected an id and then a file"),
        ("wav.scp", "a x.wav\na y.wav\n", "the same id"),
        ("wav.scp", "", "no audio"),
        ("list.jsonl", '{"text": "a"}\n', "list.jsonl, line 1: expected one JSON object"),
        ("list.jsonl", '{"audio_filepath": "a.wav", "offset": -1}\n', "expected one JSON object"),
        ("a.wav", "RIFF", "convert it"),
    ],
)
def test_a_bad_file_gets_a_message(name, content, message, write):
    with pytest.raises(InputError, match=message):
        samples_of(write(name, content))


@pytest.mark.parametrize(
    ("audio", "message"),
    [(np.full(99, np.nan), "NaN"), (np.zeros((80, 3000)), "shape"), ((tone(1), 16), "in Hz")],
)
def test_an_array_that_is_no_sound_gets_a_message(audio, message):
    with pytest.raises(InputError, match=message):
        samples_of(audio)
