"""The stored arrays: they serve every use as they are, and no damage to them is fatal."""

import contextlib
import random

import numpy as np
import pytest

from corpora.tokens import TokenText
from lm_builder import InputError, NgramModel, prune, write_arpa
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.ngram.formats.trie_file import NGRAMS_FILE, trie_bytes
from lm_builder.ngram.renumbering import renumbered
from lm_builder.ngram.stepping import listed_mass

WORDS = [f"u{number}" for number in range(70)]
CHOOSER = random.Random(0)
TEXT = TokenText.from_sentences(
    CHOOSER.choices(WORDS, [1 / (1 + rank) for rank in range(70)], k=6) for _ in range(400)
)


@pytest.fixture(params=[1, 2, 4])
def saved(request, tmp_path):
    model = estimate(TEXT, request.param)
    model.save(tmp_path)
    return model, tmp_path / NGRAMS_FILE


def test_a_mapped_model_is_the_saved_one(saved):
    model, path = saved
    mapped = NgramModel.open(path)
    assert mapped.linked is mapped.trie
    assert not any(array.flags.owndata for array in mapped.trie)
    assert np.array_equal(mapped.log10_probabilities(TEXT), model.log10_probabilities(TEXT))
    assert np.array_equal(mapped.sample(50, 1).ids, model.sample(50, 1).ids)
    assert mapped.summary() == model.summary()
    mapped.checked()
    assert path.stat().st_size == trie_bytes(model.units, model.summary()["ngrams_by_order"])


def test_running_sums_give_the_mass_of_any_range():
    model = estimate(TEXT, 3)
    trie, chooser = model.linked, random.Random(1)
    for context in range(4, 200):
        first, last = trie.first_child[context : context + 2].tolist()
        start, end = sorted(chooser.randint(first, last) for _ in range(2))
        expected = [
            (10 ** model.next_log10_probabilities(state)[trie.tokens[start:end]]).sum()
            for state in (context, trie.suffix[context])
        ]
        assert listed_mass(trie, context, start, end) == pytest.approx(expected, abs=1e-12)


def test_renumbering_changes_no_score(saved):
    model, _ = saved
    units = [*model.units[:3], *sorted(model.units[3:], reverse=True)]
    other = renumbered(model, units)
    assert other.units == units
    assert np.array_equal(other.log10_probabilities(TEXT), model.log10_probabilities(TEXT))


@pytest.mark.parametrize("kept", [0, 10, 40, 500, -1])
def test_a_cut_file_is_refused(saved, kept):
    _, path = saved
    path.write_bytes(path.read_bytes()[:kept])
    with pytest.raises(InputError, match="damaged"):
        NgramModel.open(path)


@pytest.mark.filterwarnings("ignore::RuntimeWarning")
def test_no_damage_crashes_compiled_code(saved, tmp_path):
    _, path = saved
    original, refused = path.read_bytes(), 0
    generator = np.random.default_rng(0)
    for trial in range(40):
        numbers = np.frombuffer(original[: len(original) // 4 * 4], np.int32).copy()
        places = generator.integers(20, len(numbers) - 130, 1 + trial)
        numbers[places] = generator.choice([-(2**31), 2**31 - 1, -5, 0, 3, 70, 900], len(places))
        damaged = tmp_path / f"damaged-{trial}"
        damaged.write_bytes(numbers.tobytes() + original[numbers.nbytes :])
        model = NgramModel.open(damaged)
        assert len(model.log10_probabilities(TEXT)) == TEXT.predicted_tokens
        assert len(model.sample(2, trial)) == 2
        state = model.start()
        for unit in TEXT.ids[:100].tolist():
            assert len(model.next_log10_probabilities(state)) == len(model.units)
            state = model.advance(state, unit)[1]
        refused += 1
        with contextlib.suppress(InputError):
            write_arpa(model, tmp_path / "lm.arpa")
            prune(model, max(model.ngrams // 2, len(model.units)))
            refused -= 1
    assert refused > 20
