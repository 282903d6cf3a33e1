import logging
from itertools import product

import numpy as np
import pytest

from corpora.reserved import RESERVED
from corpora.support.progress import log
from corpora.tokens import TokenText
from lm_builder.models.model import Model
from lm_builder.ngram.estimate.kneser_ney import estimate
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from segmentation.units.marking import Marking

SENTENCES = [
    "a ház-ak-ban lak-nak",
    "a kert-ben áll a ház",
    "a ház-ban lak-ik",
    "a kert-ek-ben áll-nak",
    "a bank-ok-kal lak-ik",
] * 3


@pytest.fixture(scope="session")
def make_model():
    """An n-gram model of sentences cut at hyphens, with every morph in every place."""

    def make(style="left", sentences=SENTENCES, order=3, whole_words=False):
        marking = Marking(style)
        if whole_words:
            sentences = [sentence.replace("-", "") for sentence in sentences]
        cut = [[word.split("-") for word in sentence.split()] for sentence in sentences]
        marked = [marking.sentence([marking.mark(word) for word in words]) for words in cut]
        morphs = sorted({morph for words in cut for word in words for morph in word if morph})
        places = [] if whole_words else list(product((True, False), repeat=2))
        units = [*RESERVED, *(unit for units in marked for unit in units)]
        units += [marking.unit(morph, *place) for morph in morphs for place in places]
        text = TokenText.from_sentences(marked, list(dict.fromkeys(units)))
        return Model(estimate(text, order), marking)

    return make


@pytest.fixture(scope="session")
def letters():
    return AcousticTokens(("<pad>", "<unk>", "|", *"aábehiklnortz"))


@pytest.fixture(scope="session")
def speak():
    """Emissions of tokens, or of a text. `[xy]` sounds a little more like x than like y."""

    def emit(said, tokens, frames_each=2):
        if isinstance(said, str):
            characters = iter(said.replace(" ", "|"))
            said = [
                tuple(iter(characters.__next__, "]")) if character == "[" else character
                for character in characters
            ]
        blank, rows = tokens.symbols[tokens.blank], []
        for heard in said:
            for options in [heard] * frames_each + [blank]:
                row = np.full(len(tokens.symbols), -12.0)
                for place, option in enumerate([options] if isinstance(options, str) else options):
                    row[tokens.symbols.index(option)] = -0.1 * place
                rows.append(row - np.log(np.exp(row).sum()))
        return np.array(rows, np.float32)

    return emit


@pytest.fixture
def write(tmp_path):
    def save(name, content):
        path = tmp_path / name
        path.write_bytes(content if isinstance(content, bytes) else content.encode())
        return path

    return save


@pytest.fixture
def messages(monkeypatch):
    """What the library has logged."""
    lines = []
    handler = logging.Handler()
    handler.emit = lambda record: lines.append(record.getMessage())
    monkeypatch.setattr(log, "handlers", [handler])
    level = log.level
    log.setLevel(logging.INFO)
    yield lambda: "\n".join(lines)
    log.setLevel(level)
