import math
import random
from collections import Counter

import morfessor
import numpy as np
import pytest
from morfessor.baseline import ConstrNode

from segmentation.methods.morfessor.baseline import proposals, splitting
from segmentation.methods.morfessor.baseline.compiled_engine import CompiledEngine
from segmentation.methods.morfessor.baseline.engine import CountedWords
from segmentation.methods.morfessor.batch import WordBatch
from segmentation.segmenter import morphs_at


def compiled_engine(counts, weight, annotations=None):
    batch = WordBatch.of(list(counts), None)
    words = CountedWords(batch, np.array(list(counts.values())), "", annotations or {})
    engine = CompiledEngine(words, seed=3)
    engine.corpus_weight = weight
    return engine


def analyses(engine):
    batch = engine.words.batch
    return list(map(morphs_at, batch.words, batch.cuts(engine.morph_starts())))


def package_model_of(rows, weight=1.0):
    """The package's model of exactly these `(count, morphs)` analyses."""
    model = morfessor.BaselineModel(corpusweight=weight)
    model.load_data((count, morph) for count, morphs in rows for morph in morphs)
    model._corpus_coding.boundaries = sum(count for count, _ in rows)
    return model


def saved_rows(segmenter, folder):
    segmenter.save(folder)
    rows = morfessor.MorfessorIO("utf-8").read_segmentation_file(str(folder / "segmentation.txt"))
    return [(count, list(morphs)) for count, _, morphs in rows]


@pytest.fixture
def sample(hungarian):
    return {word: hungarian[word] for word in sorted(hungarian)[1000:1400]}


class SameTrees:
    """The package's model with the splits of our engine, to price the next step."""

    def __init__(self, engine, annotations):
        table, text = engine._model.table, "".join(engine.words.batch.words)
        nodes = table.nodes[: table.filled[0]]
        self.strings = [text[start : start + size] for start, size in nodes[["start", "size"]]]
        self.splits = dict(zip(self.strings, nodes["size"][nodes["left"]].tolist(), strict=True))
        self.model = morfessor.BaselineModel(corpusweight=engine.corpus_weight)
        counts = dict(zip(engine.words.batch.words, engine.words.counts.tolist(), strict=True))
        self.model.load_data((count, word) for word, count in counts.items())
        if annotations:
            self.model.set_annotations(
                {
                    word: [morphs_at(word, cuts) for cuts in each]
                    for word, each in annotations.items()
                }
            )
            self.model._epoch_update(0)
        for word, count in counts.items():
            self.model._modify_construction_count(word, -count)
        for word, count in counts.items():
            self.add(word, count)

    def add(self, string, count):
        pending = [string]
        while pending:
            piece = pending.pop()
            if (split := self.splits[piece]) and piece not in self.model._analyses:
                self.model._analyses[piece] = ConstrNode(0, 0, split)
                pending += [piece[:split], piece[split:]]
        self.model._modify_construction_count(string, count)

    def costs(self, string):
        """The cost with the string whole, and with each cut, as the package's step tries them."""
        count, costs = self.model._remove(string)[1], []
        for cut in range(len(string)):
            halves = list(filter(None, [string[:cut], string[cut:]]))
            for half in halves:
                self.model._modify_construction_count(half, count)
            costs.append(self.model.get_cost())
            for half in halves:
                self.model._modify_construction_count(half, -count)
        self.add(string, count)
        return costs


@pytest.mark.parametrize(
    ("weight", "dampened", "annotated"),
    [(0.2, False, False), (1.0, True, False), (0.1, True, False), (0.5, True, True)],
)
def test_each_proposal_is_as_cheap_as_the_packages_step(hungarian, weight, dampened, annotated):
    words = sorted(hungarian)[::3]
    counts = {word: 1 if dampened else hungarian[word] for word in words}
    long_words = [word for word in words if len(word) > 6][::10] if annotated else []
    annotations = {word: [(2, 4), (len(word) - 2,)] for word in long_words}
    engine = compiled_engine(counts, weight, annotations)
    cost = engine.run_epoch()
    package = SameTrees(engine, annotations)
    assert cost == pytest.approx(package.model.get_cost(), abs=1e-3)
    splits, nodes = np.empty(len(package.strings), np.int8), engine._model.table.nodes
    numbers, tickets = np.arange(len(splits), dtype=np.uint32), np.zeros(1, np.int64)
    splitting.set_prices(engine._model)
    proposals.propose(engine._model, proposals.new_notes(), numbers, splits, tickets)
    losses, gains = [], []
    for string, split, uses in zip(package.strings, splits, nodes["count"], strict=False):
        if uses:
            costs, present = package.costs(string), package.splits[string]
            losses.append(
                (costs[present if split == splitting.KEEP else split] - min(costs)) / uses
            )
            gains.append((costs[present] - min(costs)) / uses)
    # Our prices of atoms and tokens stand still while a string is priced, so a near tie may tip.
    assert np.mean(np.array(gains) > 1e-4) > 0.05
    assert np.mean(np.array(losses) > 1e-4) < 0.01
    assert sum(losses) < 0.01 * sum(gains)


def test_cost_is_the_packages_with_counts_beyond_the_log_table(sample):
    counts = {word: 1 + 10**7 * (count > 3) for word, count in sample.items()}
    engine = compiled_engine(counts, 0.5)
    cost = engine.run_epoch()
    model = package_model_of(list(zip(counts.values(), analyses(engine), strict=True)), 0.5)
    assert cost == pytest.approx(model.get_cost(), rel=1e-12)


def test_cost_stays_true_while_the_table_is_rebuilt():
    generator = random.Random(0)
    counts = {"".join(generator.choices("abcdefgh", k=40)): 1 for _ in range(130)}
    engine = compiled_engine(counts, 0.01)
    slots = len(engine._model.table.slots)
    engine.converge()
    cost = engine.run_epoch()
    assert len(engine._model.table.slots) > slots
    model = package_model_of([(1, morphs) for morphs in analyses(engine)], 0.01)
    assert cost == pytest.approx(model.get_cost(), rel=1e-12)


def test_both_engines_reach_the_packages_result(hungarian, train, tmp_path):
    words = sorted(hungarian)[:700]
    counts = dict.fromkeys([*words, "az-e", "be-bejár"], 1)
    model = morfessor.BaselineModel(forcesplit_list=["-"])
    model.load_data((1, word) for word in counts)
    random.seed(5)
    model.train_batch()
    state = random.getstate()
    reference = train(counts, engine="reference", atoms="characters", seed=5)
    assert random.getstate() == state
    assert saved_rows(reference, tmp_path) == [(1, model.segment(word)) for word in counts]
    compiled = saved_rows(train(counts, atoms="characters"), tmp_path)
    assert package_model_of(compiled).get_cost() < 1.01 * model.get_cost()


def test_reference_engine_takes_every_training_option(sample, train, morphs, tmp_path):
    (tmp_path / "gold.txt").write_text("asszonyok\tasszony ok\n", "utf-8")
    counts = {**dict(list(sample.items())[:100]), "szsz" * 120: 1, "így-úgy": 2}
    segmenter = train(counts, engine="reference", annotations=tmp_path / "gold.txt")
    assert morphs(segmenter, ["asszonyok"]) == [["asszony", "ok"]]
    segmenter = train(counts, engine="reference", vocab_size=70)
    used = Counter(morph for word in morphs(segmenter, counts) for morph in word)
    assert 50 < len(used) <= 70
    assert not any(morph.startswith("z") for morph in morphs(segmenter, ["szsz" * 120])[0])


def test_viterbi_finds_the_packages_best_analysis(hungarian, train, morphs, tmp_path):
    words = list(hungarian)
    segmenter = train(dict.fromkeys(words[::2], 1), atoms="characters")
    model = package_model_of(saved_rows(segmenter, tmp_path))
    counts = dict(model.get_constructions())

    def cost(analysis):
        known = [counts[morph] for morph in analysis if morph in counts]
        total = model.tokens + len(words[::2])
        return 1e4 * (len(analysis) - len(known)) + sum(math.log(total / count) for count in known)

    tried = [*words[:1500], "xylofonban", "ház漢ak"]
    expected = [cost(model.viterbi_segment(word, addcount=0)[0]) for word in tried]
    assert list(map(cost, morphs(segmenter, tried))) == pytest.approx(expected)


@pytest.mark.parametrize(("dampening", "expected"), [("ones", 1), ("log", 7), ("none", 100)])
def test_dampening(train, tmp_path, dampening, expected):
    rows = saved_rows(train({"ház": 100, "kert": 1}, dampening=dampening), tmp_path)
    assert [count for count, _ in rows] == [expected, 1]
