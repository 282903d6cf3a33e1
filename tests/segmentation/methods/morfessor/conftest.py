from collections import Counter
from importlib.resources import files

import pytest

from corpora.normalize import Normalizer
from corpora.support.settings import parse_settings
from segmentation.graphemes import Graphemes
from segmentation.methods.morfessor.settings import MorfessorSettings
from segmentation.segmenter import TrainingWords, morphs_at


@pytest.fixture(scope="session")
def hungarian():
    """The word counts of the demo text."""
    text = (files("corpora.reading.demo") / "hu.txt").read_text("utf-8")
    return Counter(Normalizer(language="hu").words(text))


@pytest.fixture(scope="session")
def train():
    def train(counts, language="hu", text=None, run_seed=0, **settings):
        normalizer = Normalizer(language=language)
        words = TrainingWords(counts, Graphemes(language), normalizer, text, run_seed)
        return parse_settings(MorfessorSettings, settings).train(words)

    return train


@pytest.fixture(scope="session")
def morphs():
    def morphs(segmenter, words):
        return list(map(morphs_at, words, segmenter.cuts(list(words))))

    return morphs
