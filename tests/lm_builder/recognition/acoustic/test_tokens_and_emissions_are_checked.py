import io
import json

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from corpora.support.errors import InputError
from lm_builder.recognition.acoustic.emissions import read_emissions
from lm_builder.recognition.acoustic.frames import greedy_text
from lm_builder.recognition.acoustic.tokens import AcousticTokens, read_tokens


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("tokens.txt", "<blk> 0\n| 1\ná 2\n1 3\n<unk> 4\n#0 5\n#1 6\n"),
        ("tokens.txt", "\ufeffa\u0301\t2\r\n\r\n<blk>\t0\r\n  1\r\n1\t3"),
        ("tokens.txt", "<blank>\n▁\ná\n1\n\n"),
        ("tokens.txt", "<blank>\n \ná\n1\n"),
        ("vocab.json", '\ufeff{"á": 2, "[PAD]": 0, "|": 1, "1": 3}'),
        ("vocab.json", '["<pad>", " ", "á", "1"]'),
    ],
)
def test_each_toolkits_token_file_reads_alike(name, content, write):
    tokens = read_tokens(write(name, content))
    assert (tokens.blank, tokens.separator, tokens.characters) == (0, 1, {"á", "1"})


def test_pieces_give_their_characters_and_have_no_separator(write):
    tokens = read_tokens(write("tokens.txt", "- 0\n▁ 1\n▁ab 2\nc 3\n<0x41> 4\n"), blank="-")
    assert (tokens.blank, tokens.separator, tokens.characters) == (0, None, set("abc"))


@pytest.mark.parametrize(
    ("name", "content", "cause"),
    [
        ("tokens.txt", "a 0\nb 2\n", "no gap"),
        ("tokens.txt", "a 0\na 1\n", "2 times"),
        ("tokens.txt", "a 0\nb -1.5\n", "line 2"),
        ("tokens.txt", "", "fewer than two"),
        ("tokens.txt", "a\nb\n", "--blank"),
        ("vocab.json", '{"hun": {"a": 0}, "fin": {"a": 0}}', "several languages"),
    ],
)
def test_bad_token_files_are_refused(name, content, cause, write):
    with pytest.raises(InputError, match=cause):
        read_tokens(write(name, content)).require_blank()


@given(st.text('ab01 \n{}[]":,#', max_size=30), st.sampled_from(["tokens.txt", "vocab.json"]))
def test_damaged_token_files_give_tokens_or_a_message(tmp_path_factory, content, name):
    path = tmp_path_factory.getbasetemp() / name
    path.write_text(content)
    try:
        assert len(read_tokens(path).symbols) >= 2
    except InputError as error:
        assert name in str(error)


def test_logits_probabilities_and_batches_of_one_read_alike(letters, speak, tmp_path):
    frames = speak("a ház", letters)
    np.savez(tmp_path / "e.npz", logits=frames + 7, plain=np.exp(frames), batch=frames[None])
    np.save(tmp_path / "one take.npy", frames.astype(np.float16))
    read = read_emissions(tmp_path / "e.npz", letters)
    read |= read_emissions(tmp_path / "one take.npy", letters)
    assert list(read) == ["logits", "plain", "batch", "one_take"]
    for found in read.values():
        np.testing.assert_allclose(found, frames, atol=0.01)
        assert greedy_text(found, letters) == "a ház"


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda frames: frames[:, :-1], "shape"),
        (lambda frames: frames.argmax(axis=1), "shape"),
        (lambda frames: np.hstack([frames - 1, frames]), "columns"),
        (lambda frames: np.where(frames > -1, np.nan, frames), "NaN"),
        (lambda frames: frames[:0], "no frames"),
        (lambda frames: np.roll(frames, 1, axis=1), "--blank"),
        (lambda frames: np.array([{"frames": frames}]), "of numbers"),
    ],
)
def test_emissions_that_do_not_fit_the_tokens_are_refused(change, cause, letters, speak, tmp_path):
    np.savez(tmp_path / "e.npz", u=change(speak("a kertben áll a bank", letters, frames_each=1)))
    with pytest.raises(InputError, match=cause):
        read_emissions(tmp_path / "e.npz", letters)


@given(st.sampled_from([np.save, np.savez, np.savez_compressed]), st.data())
def test_damaged_emissions_give_finite_frames_or_a_message(tmp_path_factory, save, data):
    stream = io.BytesIO()
    save(stream, np.eye(3, dtype=np.float32) * 5)
    content = bytearray(stream.getvalue())
    content[data.draw(st.integers(0, len(content) - 1))] = data.draw(st.integers(0, 255))
    path = tmp_path_factory.getbasetemp() / "damaged.npz"
    path.write_bytes(content[: data.draw(st.none() | st.integers(0, len(content)))])
    try:
        [frames] = read_emissions(path, AcousticTokens(("<blk>", "|", "a"))).values()
        assert np.isfinite(frames).all()
    except InputError as error:
        assert "damaged.npz" in str(error)


def test_the_files_of_tokenizers_mms_and_fairseq_are_read(write, tmp_path):
    import sentencepiece

    sentencepiece.SentencePieceTrainer.train(
        sentence_iterator=iter(["a ház áll", "a házak állnak"] * 9),
        model_prefix=tmp_path / "pieces",
        vocab_size=14,
        minloglevel=2,
    )
    tokens = read_tokens(tmp_path / "pieces.model")
    assert (len(tokens.symbols), tokens.blank) == (15, 14)
    assert read_tokens(tmp_path / "pieces.vocab").symbols == tokens.symbols
    added = [{"id": 2, "content": "<pad>"}, {"id": 0, "content": "▁a"}]
    for vocabulary in ({"▁a": 0, "b": 1}, [["▁a", -1.0], ["b", -2.0]]):
        stored = json.dumps({"model": {"vocab": vocabulary}, "added_tokens": added})
        assert read_tokens(write("tokenizer.json", stored)).symbols == ("▁a", "b", "<pad>")
    nested = write("mms.json", '{"hun": {"<pad>": 0, "ő": 1}, "fin": {"<pad>": 0, "ä": 1}}')
    assert read_tokens(nested, language="fin").characters == {"ä"}
    fairseq = read_tokens(write("dict.ltr.txt", "| 94802\nE 51860\nT 38431\n"))
    assert (fairseq.blank, fairseq.separator, fairseq.symbols[5:]) == (0, 4, ("E", "T"))


def test_added_tokens_may_or_may_not_have_columns(write):
    write("added_tokens.json", '{"<s>": 3, "</s>": 4}')
    tokens = read_tokens(write("vocab.json", '{"a": 0, "|": 1, "[PAD]": 2}'))
    assert tokens.symbols[3:] == ("<s>", "</s>")
    for columns in (3, 5):
        [frames] = read_emissions([9.0 * np.eye(columns)[:3]], tokens).values()
        assert greedy_text(frames, tokens) == "a"


def test_tensors_and_folders_of_arrays_read_alike(letters, speak, tmp_path):
    import torch
    from safetensors.numpy import save_file

    frames = speak("a ház", letters)
    np.save(tmp_path / "a.npy", frames[:, None])
    torch.save({"b": torch.tensor(frames, requires_grad=True).bfloat16()}, tmp_path / "b.pt")
    save_file({"c": frames}, tmp_path / "c.safetensors")
    np.save(tmp_path / "d.npy", np.stack([frames, frames]))
    read = read_emissions(tmp_path, letters)
    assert list(read) == ["a", "b", "c", "d-1", "d-2"]
    assert {greedy_text(found, letters) for found in read.values()} == {"a ház"}
