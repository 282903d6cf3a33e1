import os
import random
import re
import tempfile
import threading

import numpy as np
import pytest

from corpora.support.errors import InputError
from corpora.support.memory.disk_arrays import is_mapped
from corpora.support.memory.limit import TooLittleMemoryError, limited_to
from corpora.tokens import TokenText
from lm_builder.models.refitting import mix_ngrams, prune_ngram
from lm_builder.ngram import blocks
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats import packed_file
from lm_builder.ngram.formats.arpa import assembly
from lm_builder.ngram.formats.arpa.reader import read_arpa
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.packed_file import PackedModel, pack
from lm_builder.ngram.formats.trie_file import NGRAMS_FILE
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.refit import graph
from tests.lm_builder.ngram import plain_ngrams as plain
from tests.lm_builder.ngram.sound_models import assert_sound, entries_of

TEXTS = [TokenText.from_sentences(plain.random_sentences(seed, 200, 9 + seed)) for seed in (1, 2)]


@pytest.fixture(scope="module")
def files(tmp_path_factory):
    """One file of ours, and one in another order that lacks some prefixes and suffixes."""
    folder = tmp_path_factory.mktemp("models")
    write_arpa(estimate(TEXTS[0], 4), folder / "ours.arpa")
    chance, entries = random.Random(0), list(entries_of(estimate(TEXTS[1], 5), folder).items())
    chance.shuffle(entries)
    kept = {ngram: values for ngram, values in entries if len(ngram) == 1 or chance.random() < 0.9}
    (folder / "foreign.arpa").write_text(plain.format_arpa(kept), "utf-8")
    return folder / "ours.arpa", folder / "foreign.arpa"


def use_disk(monkeypatch):
    monkeypatch.setattr(blocks, "MOST_NODES_IN_MEMORY", 0)


def use_small_blocks(monkeypatch):
    for module in (blocks, graph, assembly):
        monkeypatch.setattr(module, "BLOCK_NODES", 7)


def header_alone(path, *sizes):
    lines = "".join(f"ngram {order}={size}\n" for order, size in enumerate(sizes, 1))
    path.write_text(f"\\data\\\n{lines}\n\\1-grams:\n", "utf-8")
    return path


@pytest.mark.parametrize(
    "work",
    [
        lambda files, output: prune_ngram(files[0], output, max_ngrams=300),
        lambda files, output: prune_ngram(files[1], output, threshold=1e-5),
        lambda files, output: mix_ngrams(files, output, weights=[2, 1]),
        lambda files, output: mix_ngrams(files, output, dev=["u1 u2 u3"], max_ngrams=900),
    ],
)
def test_temporary_files_change_no_byte_and_none_is_left(files, tmp_path, monkeypatch, work):
    assert not is_mapped(work(files, tmp_path / "memory.arpa").trie.tokens)
    use_disk(monkeypatch)
    (scratch := tmp_path / "scratch").mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    assert is_mapped(work(files, tmp_path / "disk.arpa").trie.tokens)
    assert (tmp_path / "disk.arpa").read_bytes() == (tmp_path / "memory.arpa").read_bytes()
    assert not list(scratch.iterdir())


def test_blocks_smaller_than_a_context_change_no_mixture_and_prune_as_well(
    files, tmp_path, monkeypatch
):
    mixed = entries_of(mix_ngrams(files, weights=[2, 1]), tmp_path)
    expected = prune_ngram(files[0], max_ngrams=300).log10_probabilities(TEXTS[0]).mean()
    use_disk(monkeypatch)
    use_small_blocks(monkeypatch)
    assert entries_of(mix_ngrams(files, weights=[2, 1]), tmp_path) == mixed
    pruned = prune_ngram(files[0], max_ngrams=300)
    assert pruned.ngrams == 300
    assert_sound(entries_of(pruned, tmp_path))
    assert pruned.log10_probabilities(TEXTS[0]).mean() == pytest.approx(expected, rel=0.005)


def test_a_model_on_disk_is_saved_and_scored_as_one_in_memory(files, tmp_path, monkeypatch):
    held = read_arpa(files[1])
    held.save(tmp_path / "memory")
    expected = held.log10_probabilities(TEXTS[1])
    use_disk(monkeypatch)
    use_small_blocks(monkeypatch)
    spooled = read_arpa(files[1], on_disk=True)
    spooled.save(tmp_path / "disk")
    assert is_mapped(spooled.linked.suffix)
    saved = [(tmp_path / name / NGRAMS_FILE).read_bytes() for name in ("disk", "memory")]
    assert saved[0] == saved[1]
    with limited_to(1):
        assert np.array_equal(spooled.log10_probabilities(TEXTS[1]), expected)


def test_a_model_is_packed_and_unpacked_alike_where_memory_is_short(files, monkeypatch):
    model = read_arpa(files[0])
    held = PackedModel(pack(model))
    use_disk(monkeypatch)
    use_small_blocks(monkeypatch)
    assert pack(model) == held.packed
    assert not is_mapped(PackedModel(held.packed).trie.tokens)
    monkeypatch.setattr(packed_file, "memory_limit", lambda: 0)
    spooled = PackedModel(held.packed)
    assert is_mapped(spooled.trie.tokens)
    assert all(map(np.array_equal, spooled.trie, held.trie))


def test_pruning_leaves_its_input_as_it_was(files, tmp_path):
    read_arpa(files[0]).save(tmp_path)
    for model in read_arpa(files[0]), NgramModel.open(tmp_path / NGRAMS_FILE):
        before = [array.copy() for array in model.linked]
        prune_ngram(model, max_ngrams=100)
        assert all(map(np.array_equal, before, model.linked))


@pytest.mark.parametrize("command", ["prune", "mix"])
def test_the_header_decides_what_is_refused_and_the_stated_figure_is_accepted(
    tmp_path, cli, command
):
    header_alone(tmp_path / "large.arpa", 9000, 20_000_000, 30_000_000)
    options = ["--max-ngrams", 10000] if command == "prune" else ["large.arpa", "--weights", "1,1"]

    def told(memory):
        arguments = command, "large.arpa", *options, "-o", "out.arpa", "--memory", memory
        return cli("ngram", *arguments, cwd=tmp_path, status=2).stderr

    needed = int(re.search(r"n-grams.* needs (\d+)M of memory", told("300M"))[1])
    assert f"needs {needed}M" in told(f"{needed - 1}M")
    assert "the ARPA file is damaged" in told(f"{needed}M")


def test_a_file_too_large_to_read_is_refused(tmp_path):
    path = header_alone(tmp_path / "large.arpa", 9000, 900_000_000)
    with limited_to("2G"), pytest.raises(TooLittleMemoryError, match="900,009,000 n-grams"):
        read_arpa(path)


def test_a_pipe_is_read_only_once(files, tmp_path):
    os.mkfifo(pipe := tmp_path / "pipe")
    threading.Thread(target=pipe.write_bytes, args=[files[0].read_bytes()], daemon=True).start()
    assert prune_ngram(pipe, max_ngrams=100, memory="1G").ngrams == 100


def test_a_size_that_is_no_size_is_refused(files):
    with pytest.raises(InputError, match="lots"):
        prune_ngram(files[0], max_ngrams=100, memory="lots")
