import numpy as np
import pytest

from corpora.tokens import TokenText
from lm_builder.models.language_model import TrainingUnits
from lm_builder.neural.settings import LstmSettings, TransformerSettings
from segmentation.units.marking import Marking

TINY = {"embedding": 16, "width": 32, "epochs": 8, "dropout": 0.05, "batch_tokens": 256}
TINY |= {"learning_rate": 0.01, "weight_decay": 0.1, "device": "cpu"}
STEMS = {
    "+ak": ["ház", "fal", "vár", "ág", "nyár", "láb", "haj", "vad"],
    "+ek": ["kert", "kép", "szék", "fej", "hegy", "hely", "cím", "év"],
}


def harmonic_sentences(number, seed):
    """Two to four stems of one vowel class, of which the last takes that class's suffix."""
    random = np.random.default_rng(seed)
    suffixes = random.choice(list(STEMS), number).tolist()
    return [
        [*random.choice(STEMS[suffix], random.integers(2, 5)).tolist(), suffix]
        for suffix in suffixes
    ]


@pytest.fixture(scope="package")
def units():
    vocabulary = [*TokenText.from_sentences(harmonic_sentences(600, 0)).vocabulary, "unseen"]
    train = TokenText.from_sentences(harmonic_sentences(600, 0), vocabulary)
    dev = TokenText.from_sentences(harmonic_sentences(200, 1), vocabulary)
    return TrainingUnits(train, dev, Marking("left"), len(dev.ids) - len(dev))


@pytest.fixture(scope="package")
def lstm(units):
    return LstmSettings(layers=2, **TINY).train(units, {})


@pytest.fixture(scope="package")
def transformer(units):
    return TransformerSettings(layers=2, heads=2, context=8, **TINY).train(units, {})
