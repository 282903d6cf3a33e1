"""Tokens a second for training, scoring and sampling, beside plain PyTorch on the same network.

    python benchmarks/neural_speed.py [--compile]

It uses a GPU if there is one. `--compile` also trains the plain loop under torch.compile.
"""

import argparse
import time

import numpy as np
import torch
from harness import data_folder, print_table
from torch.nn import functional

from corpora.corpus import read_corpus
from corpora.reserved import SENTENCE_END_ID, SENTENCE_START_ID
from corpora.support.training.batches import length_batches, padded
from corpora.support.training.devices import choose_device, training_precision
from lm_builder.models.language_model import TrainingUnits
from lm_builder.models.open_vocabulary import WordUnits
from lm_builder.models.standalone_segmenter import train_segmenter
from lm_builder.neural.sampling import sample_from_network
from lm_builder.neural.scoring import score_with_network
from lm_builder.neural.settings import LstmSettings, TransformerSettings
from segmentation.units.marking import Marking
from segmentation.units.tokenizer import Tokenizer

DEVICE = choose_device()
SENTENCES, EPOCHS = {"cpu": (4000, 1), "cuda": (None, 6)}[DEVICE.type]
"""A GPU gets a whole training, since recording its graphs is part of the price."""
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
    start, tokens = time.perf_counter(), work()
    torch.zeros(1, device=DEVICE).item()  # Waits for a GPU to finish.
    return f"{round(tokens / (time.perf_counter() - start), -2):,.0f}"


def plain_batches(text, tokens):
    """Sentences of like length, as ours are. They are ready on the device before the clock runs."""
    sentences = [ids.tolist() for ids in np.split(text.ids, text.offsets[1:-1])]
    return [
        (
            padded([[SENTENCE_START_ID, *sentences[one]] for one in batch], 0, DEVICE),
            padded([[*sentences[one], SENTENCE_END_ID] for one in batch], PADDING, DEVICE),
        )
        for batch in length_batches(text.lengths + 1, tokens, np.random.default_rng(0))
    ]


def plain_logits(network, inputs, state=None):
    features, state = network(inputs, state)
    return functional.linear(features, network.embedding.weight, network.bias), state


def plain_loss(network, inputs, targets):
    logits, _ = plain_logits(network, inputs)
    return functional.cross_entropy(logits.flatten(0, 1), targets.flatten())


def plain_training(network, batches, epochs, loss=plain_loss):
    optimizer = torch.optim.AdamW(network.train().parameters(), fused=True)
    for inputs, targets in batches * epochs:
        with training_precision(DEVICE, network.cpu_bfloat16):
            mean = loss(network, inputs, targets)
        mean.backward()
        torch.nn.utils.clip_grad_norm_(network.parameters(), 1)
        optimizer.step()
        optimizer.zero_grad()


@torch.no_grad()
def plain_scoring(network, batches):
    for inputs, targets in batches:
        plain_loss(network.eval(), inputs, targets).item()


@torch.no_grad()
def plain_sampling(network, sentences, steps=27):
    """Cached state and no finished sentences to carry: the best case of a plain loop."""
    units = torch.full((sentences, 1), SENTENCE_START_ID, device=DEVICE)
    state = None
    for _ in range(steps):
        logits, state = plain_logits(network, units, state)
        units = torch.multinomial(logits[:, 0].softmax(-1), 1)
    return sentences * steps


def compare(settings, text, compiled):
    units = TrainingUnits(text, text.select(np.arange(1)), Marking("sentencepiece"), 100)
    settings = settings.model_copy(update={"epochs": EPOCHS, "patience": EPOCHS})
    warming = TrainingUnits(text.select(np.arange(100)), units.dev, units.marking, 100)
    network = settings.train(warming, {}).network
    batches, tokens = plain_batches(text, settings.batch_tokens), text.predicted_tokens
    together = 256 if DEVICE.type == "cpu" else 8 * network.sampled_together

    def sampling():
        ids, offsets = sample_from_network(network, max(together, network.sampled_together), 0)
        return len(ids) + len(offsets) - 1

    kind = settings.type
    plain_scoring(network, batches[:3])
    yield (
        f"{kind}, scoring",
        rate(lambda: len(score_with_network(network, text))),
        rate(lambda: plain_scoring(network, batches) or tokens),
    )
    plain_sampling(network, together, 2)
    yield f"{kind}, sampling", rate(sampling), rate(lambda: plain_sampling(network, together))
    plain_training(network, batches[:3], 1)
    yield (
        f"{kind}, training",
        rate(lambda: settings.train(units, {}) and EPOCHS * tokens),
        rate(lambda: plain_training(network, batches, EPOCHS) or EPOCHS * tokens),
    )
    if compiled:
        loss = torch.compile(plain_loss, dynamic=True)
        plain_training(network, batches, 1, loss)
        speed = rate(lambda: plain_training(network, batches, EPOCHS, loss) or EPOCHS * tokens)
        yield f"{kind}, training, torch.compile", "", speed


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--compile", action="store_true")
    compiled = parser.parse_args().compile
    corpus = hu_nerkor_units()
    text = corpus.select(np.random.default_rng(0).permutation(len(corpus))[:SENTENCES])
    kinds = [
        kind().for_corpus(corpus.predicted_tokens) for kind in (LstmSettings, TransformerSettings)
    ]
    rows = (row for settings in kinds for row in compare(settings, text, compiled))
    print_table(["tokens a second", "lm-builder", "plain PyTorch"], rows)


if __name__ == "__main__":
    main()
