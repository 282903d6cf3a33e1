"""Tokens a second for training, scoring and sampling, beside plain PyTorch on the same network.

    python benchmarks/neural_speed.py [--variants]

`--variants` also trains the plain loop in bfloat16 and under torch.compile.
"""

import argparse
import time

import numpy as np
import torch
from harness import data_folder, print_table
from torch.nn import functional

from corpora.corpus import read_corpus
from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.training.batches import padded
from corpora.support.training.devices import device_of
from lm_builder.models.language_model import TrainingUnits
from lm_builder.models.open_vocabulary import WordUnits
from lm_builder.models.standalone_segmenter import train_segmenter
from lm_builder.neural.products import quick_product
from lm_builder.neural.sampling import sample_from_network
from lm_builder.neural.scoring import score_with_network
from lm_builder.neural.settings import LstmSettings, TransformerSettings
from segmentation.units.marking import Marking
from segmentation.units.tokenizer import Tokenizer

SENTENCES = 6000
PLAIN_BATCH = 112
"""Sentences, which hold as many tokens as one of our updates."""
PADDING = -100


def hu_nerkor_units():
    path = data_folder() / "text" / "hu-nerkor" / "train.txt.xz"
    segmenter = train_segmenter("sentencepiece", path, "hu")
    tokenizer = Tokenizer(segmenter, Marking("sentencepiece"))
    words = read_corpus([path], segmenter.normalizer).sentences
    table = tokenizer.table(words.vocabulary, tokenizer.units)
    return WordUnits(table, tokenizer.marking).as_modelled(words)


def rate(work):
    """Tokens a second of a function that returns its number of tokens."""
    start = time.perf_counter()
    return f"{round(work() / (time.perf_counter() - start), -2):,.0f}"


def plain_batches(text, device, size=PLAIN_BATCH):
    sentences = [ids.tolist() for ids in np.split(text.ids, text.offsets[1:-1])]
    for start in range(0, len(sentences), size):
        batch = sentences[start : start + size]
        yield (
            padded([[SENTENCE_START_ID, *ids] for ids in batch], 0, device),
            padded([[*ids, SENTENCE_END_ID] for ids in batch], PADDING, device),
        )


def plain_logits(network, inputs, state=None):
    features, state = network(inputs, state)
    return functional.linear(features, network.embedding.weight, network.bias), state


def plain_loss(network, inputs, targets):
    logits, _ = plain_logits(network, inputs)
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


def plain_training(network, text, loss=plain_loss):
    optimizer = torch.optim.AdamW(network.train().parameters())
    for inputs, targets in plain_batches(text, device_of(network)):
        loss(network, inputs, targets).backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()
    return text.predicted_tokens


@torch.no_grad()
def plain_scoring(network, text):
    for inputs, targets in plain_batches(text, device_of(network)):
        plain_loss(network, inputs, targets).item()
    return text.predicted_tokens


@torch.no_grad()
def plain_sampling(network, sentences=256, steps=27):
    """Cached state and no finished sentences to carry: the best case of a plain loop."""
    units = torch.full((sentences, 1), SENTENCE_START_ID, device=device_of(network))
    state = None
    for _ in range(steps):
        logits, state = plain_logits(network, units, state)
        units = torch.multinomial(logits[:, 0].softmax(-1), 1)
    return sentences * steps


def bfloat16_loss(network, inputs, targets):
    with torch.autocast(device_of(network).type, torch.bfloat16):
        return plain_loss(network, inputs, targets)


def variant_rows(network, text):
    """On one batch of like lengths, so that padding hides nothing; compiling is not counted."""
    batch = text.select(np.argsort(np.abs(text.lengths - 27))[:PLAIN_BATCH])
    losses = {
        "float32": plain_loss,
        "torch.compile": torch.compile(plain_loss),
        "bfloat16": bfloat16_loss,
    }
    for name, loss in losses.items():
        plain_training(network, batch, loss)
        yield name, rate(lambda f=loss: sum(plain_training(network, batch, f) for _ in range(4)))


def compare(settings, text, variants):
    few = text.select(np.arange(PLAIN_BATCH * 4))
    units = TrainingUnits(text, text.select(np.arange(1)), Marking("sentencepiece"), 100)
    settings = settings.model_copy(update={"epochs": 1})
    network = settings.train(TrainingUnits(few, units.dev, units.marking, 100), {}).network

    def training():
        settings.train(units, {})
        return text.predicted_tokens

    def sampling(*product):
        ids, offsets = sample_from_network(network, network.sampled_together, 0, *product)
        return len(ids) + len(offsets) - 1

    kind = settings.type
    yield (
        f"{kind}, scoring",
        rate(lambda: len(score_with_network(network, text))),
        rate(lambda: plain_scoring(network, few)),
    )
    yield f"{kind}, sampling", rate(sampling), rate(lambda: plain_sampling(network))
    yield f"{kind}, sampling for augmentation", rate(lambda: sampling(quick_product)), ""
    plain_training(network, units.dev)
    yield f"{kind}, training", rate(training), rate(lambda: plain_training(network, few))
    if variants:
        for name, speed in variant_rows(network, text):
            yield f"{kind}, training without padding, {name}", "", speed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--variants", action="store_true")
    variants = parser.parse_args().variants
    corpus = hu_nerkor_units()
    text = corpus.select(np.random.default_rng(0).permutation(len(corpus))[:SENTENCES])
    kinds = [
        kind().for_corpus(corpus.predicted_tokens) for kind in (LstmSettings, TransformerSettings)
    ]
    rows = (row for settings in kinds for row in compare(settings, text, variants))
    print_table(["tokens a second", "lm-builder", "plain PyTorch"], rows)


if __name__ == "__main__":
    main()
