import gzip
import mmap
import os
import resource
import subprocess
import sys
import tempfile

import numpy as np
import pytest

from corpora.support.errors import InputError
from corpora.support.memory.limit import limited_to
from corpora.support.memory.sizes import parse_size
from corpora.tokens import TokenText
from corpora.word_list import WordList
from lm_builder.ngram.counting.sorting import pieces
from lm_builder.ngram.counting.storage import Workspace
from lm_builder.ngram.counting.windows import Packing, TextWindows
from lm_builder.ngram.estimate.from_file import train_ngram
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.arpa import writer
from lm_builder.ngram.formats.arpa.writer import write_arpa
from tests.lm_builder.ngram import plain_ngrams as plain

SENTENCES = plain.random_sentences(1, 150, 60)
TEXT = TokenText.from_sentences(SENTENCES)


def arpa_of(model, folder):
    write_arpa(model, folder / "lm.arpa.gz")
    return gzip.decompress((folder / "lm.arpa.gz").read_bytes())


@pytest.mark.parametrize(("order", "prune"), [(1, ()), (4, (0, 1, 2)), (7, ())])
@pytest.mark.parametrize(("block_rows", "threads"), [(9, "1"), (100, "3")])
def test_blocks_files_and_threads_change_no_byte(
    tmp_path, monkeypatch, order, prune, block_rows, threads
):
    expected = arpa_of(estimate(TEXT, order, prune), tmp_path)
    monkeypatch.setenv("LM_BUILDER_THREADS", threads)
    monkeypatch.setattr(Workspace, "within_limit", lambda *_: Workspace(64, block_rows))
    monkeypatch.setattr(writer, "_BLOCK_LINES", block_rows)
    assert arpa_of(estimate(TEXT, order, prune), tmp_path) == expected


def test_a_text_of_one_repeated_sentence_is_sorted_in_small_pieces():
    text = TokenText.from_sentences([["a", "b"]] * 5000 + SENTENCES)
    packing = Packing(len(text.vocabulary), 3)
    found = list(pieces(TextWindows(text, packing), packing, Workspace(block_rows=100)))
    assert max(len(piece.rows) for piece in found) <= 100
    assert sum(len(piece.rows) * piece.repeats for piece in found) == text.predicted_tokens


def test_a_large_vocabulary_that_cannot_fit_is_refused():
    text = TokenText(WordList.of(["a"] * 1_000_000), TEXT.ids, TEXT.offsets)
    with limited_to("300M"), pytest.raises(InputError, match="1,000,000 units needs 349M"):
        estimate(text, 3)


def test_a_spilled_model_scores_from_files_that_have_no_name(tmp_path, monkeypatch):
    monkeypatch.setattr(tempfile, "tempdir", str(tmp_path))
    with limited_to(1):
        spilled = estimate(TEXT, 4)
    assert isinstance(spilled.trie.tokens.base.obj, mmap.mmap)
    assert np.array_equal(
        spilled.log10_probabilities(TEXT), estimate(TEXT, 4).log10_probabilities(TEXT)
    )
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("memory", "message"),
    [("1M", "cannot write temporary files"), ("4G", "lm.arpa: cannot be written")],
)
def test_a_disk_that_refuses_more_is_named_and_nothing_is_left(
    tmp_path, monkeypatch, memory, message
):
    text, output = tmp_path / "text", tmp_path / "lm.arpa"
    text.write_text("".join(" ".join(sentence) + "\n" for sentence in SENTENCES), "utf-8")
    train_ngram(text, output)
    earlier = output.read_bytes()
    monkeypatch.setenv("TMPDIR", str(tmp_path))
    result = subprocess.run(
        [
            sys.executable,
            "-m",
            "lm_builder",
            "ngram",
            "train",
            text,
            "-o",
            output,
            "--memory",
            memory,
        ],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (2000, 2000)),
        capture_output=True,
        text=True,
    )
    assert result.returncode == 2
    assert message in result.stderr
    assert "Traceback" not in result.stderr
    assert sorted(tmp_path.iterdir()) == [output, text]
    assert output.read_bytes() == earlier


def test_sizes():
    sizes = ["2G", "1.5 GB", "500MiB", "64k", "1000"]
    assert list(map(parse_size, sizes)) == [2 << 30, 3 << 29, 500 << 20, 64 << 10, 1000]
    for wrong in ("", "0", "-1G", "2X", "80%", "1,5G"):
        with pytest.raises(InputError, match="not a size"):
            parse_size(wrong)


def test_a_small_text_needs_little_address_space(tmp_path):
    result = subprocess.run(
        [sys.executable, "-m", "lm_builder", "ngram", "train", "-", "-o", tmp_path / "lm.arpa"],
        input="ház kert\n".encode(),
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (3_000_000 << 10,) * 2),
        env={**os.environ, "OPENBLAS_NUM_THREADS": "1"},  # It reserves a buffer for each core.
    )
    assert result.returncode == 0
    assert "\t<s> ház kert </s>" in (tmp_path / "lm.arpa").read_text("utf-8")
