"""Small batches give what one batch does, and memory does not grow with the words."""

import random
import tracemalloc

import numpy as np
import pytest

from lm_builder import load_model, rescore_lattices, rescore_nbest, run, word_error_rate


@pytest.fixture(scope="module")
def model(recipe_for, tmp_path_factory):
    out = tmp_path_factory.mktemp("run")
    [row] = run(recipe_for({"type": "word"}, marking="tag"), out).rows
    return load_model(out / row.path)


@pytest.fixture(scope="module")
def lines(hungarian):
    return (hungarian / "test.txt").read_text(encoding="utf-8").lower().splitlines()


def use_small_batches(monkeypatch):
    for name, size in {
        "corpora.reading.lines._BLOCK_CHARACTERS": 2000,
        "corpora.reading.lines._BLOCK_BYTES": 20_000,
        "corpora.support.memory.spool._BATCH_BYTES": 5000,
        "lm_builder.models.model._STRETCH_CHARACTERS": 3000,
        "lm_builder.models.model._STRETCH_LINES": 50,
        "lm_builder.models.model.BLOCK_UNITS": 200,
        "lm_builder.models.open_vocabulary.BLOCK_UNITS": 400,
        "lm_builder.evaluation.errors.analysis._BATCH": 40,
        "lm_builder.recognition.transcripts.utterances._BATCH_TEXTS": 40,
        "lm_builder.recognition.transcripts.utterances._SAMPLE_TEXTS": 40,
        "lm_builder.recognition.transcripts.utterances._BATCH_HYPOTHESES": 40,
        "lm_builder.recognition.rescoring.lattice_scorer._BATCH_ARCS": 500,
    }.items():
        monkeypatch.setattr(name, size)


def lists_for(lines):
    """References, and n-best lists with their costs in two other orders."""
    chance = random.Random(0)
    said = {f"s{number % 3}-u{number}": line for number, line in enumerate(lines)}
    heard = [
        f"{name}-{rank} " + " ".join(word for word in line.split() if chance.random() > 0.2)
        for name, line in said.items()
        for rank in (1, 2, 10)
    ]
    costs = [f"{line.split()[0]} {chance.random() * 9}" for line in heard]
    return said, *(chance.sample(rows, len(rows)) for rows in (heard, costs))


def test_a_text_is_scored_alike_in_blocks(model, lines, monkeypatch):
    lines = [*lines, "", "a <unk> ház"]
    measures, scores = model.evaluate(lines), model.score(lines)
    use_small_batches(monkeypatch)
    assert model.evaluate(lines).as_dict() == pytest.approx(measures.as_dict())
    for name, values in vars(model.score(iter(lines))).items():
        assert np.array_equal(values, getattr(scores, name)), name
    blocks = [text for text, _ in model.score_blocks(lines)]
    assert len(blocks) > 4
    assert [words for text in blocks for words in text] == list(model.read(lines))


def test_lists_are_scored_and_rescored_alike_in_batches(model, lines, monkeypatch, tmp_path):
    said, heard, costs = lists_for(lines)

    def results():
        rates = word_error_rate(said, heard, line_format="nbest")
        ranked = rescore_nbest(model, heard, acoustic_costs=costs, dev_reference=said)
        return rates, rates.analysis.by_speaker(), list(rates.analysis.alignments()), ranked

    whole = results()
    use_small_batches(monkeypatch)
    assert results() == whole
    options = {"acoustic_costs": costs, "dev_reference": said, "output": tmp_path / "best"}
    assert rescore_nbest(model, heard, keep=False, **options) == {}
    best = [" ".join([name, *listed[0].words]) for name, listed in whole[-1].items()]
    assert (tmp_path / "best").read_text(encoding="utf-8").splitlines() == best


@pytest.mark.parametrize("job", ["ppl", "wer", "lists", "lattices"])
def test_memory_does_not_grow_with_the_words(job, model, lines, monkeypatch, write):
    use_small_batches(monkeypatch)
    words = [word for word in " ".join(lines).split() if word.isalpha()][:100]
    text, arcs = " ".join(words), [f"{at} {at + 1} {word} 1,1," for at, word in enumerate(words)]
    entry = "\n".join(["", *arcs, "100\n"]) if job == "lattices" else f" {text}"

    def peak(utterances):
        path = write("input", "".join(f"u{number}-1{entry}\n" for number in range(utterances)))
        options = {"lm_weight": 1, "first_pass_weight": 1, "keep": False}
        tracemalloc.start()
        {
            "ppl": lambda: model.evaluate(path, format="kaldi"),
            "wer": lambda: word_error_rate(path, path, line_format="kaldi"),
            "lists": lambda: rescore_nbest(model, path, **options),
            "lattices": lambda: rescore_lattices(model, path, **options),
        }[job]()
        most = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        return most

    _, few, many = map(peak, (5, 100, 400))
    assert many - few < 300 * len(text)
