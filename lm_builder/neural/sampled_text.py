"""A large text of legal sentences from a neural model, drawn in rounds that a killed run keeps."""

import hashlib
from pathlib import Path

import torch

from corpora.support.errors import InputError
from corpora.support.progress import log, progress
from corpora.support.training.devices import torch_seed
from corpora.support.training.weights import read_tensors, write_tensors
from corpora.tokens import TokenText
from lm_builder.neural.model import NeuralModel
from lm_builder.neural.products import quick_product
from lm_builder.neural.sampling import sample_from_network
from segmentation.units.grammar import UnitGrammar
from segmentation.units.marking import Marking

ROUND_SENTENCES = 1 << 16


def sampled_text(
    model: NeuralModel, sentences: int, marking: Marking, seed: int, checkpoints: Path | None
) -> TokenText:
    """Draw this many sentences, and keep those that the marking allows."""
    rounds = []
    with progress("Sampling text", sentences) as bar:
        for done in range(0, sentences, ROUND_SENTENCES):
            number = min(ROUND_SENTENCES, sentences - done)
            drawn = _round(model, number, torch_seed(seed, done), checkpoints)
            rounds.append(
                drawn.select(UnitGrammar(drawn.vocabulary, marking).legal_sentences(drawn))
            )
            bar.advance(number)
    text = TokenText.concatenate(rounds)
    if not len(text):
        raise InputError(
            f"none of {sentences:,} sampled sentences is a legal sequence of units; train the "
            "neural model for more `epochs`, and put one sentence on each line of the corpus"
        )
    log.info(
        f"Sampled {len(text.ids):,} units; dropped {1 - len(text) / sentences:.1%} of the "
        "sentences as illegal."
    )
    return text


def _round(model: NeuralModel, sentences: int, seed: int, checkpoints: Path | None) -> TokenText:
    weights = model.network.bias.detach().cpu().numpy().tobytes()
    name = f"samples-{hashlib.sha256(weights).hexdigest()[:16]}-{seed}-{sentences}.safetensors"
    path = checkpoints and checkpoints / name
    if path and path.exists():
        stored = read_tensors(path)
        return TokenText(model.units, stored["ids"].numpy(), stored["offsets"].numpy())
    ids, offsets = sample_from_network(model.network, sentences, seed, quick_product)
    if path:
        write_tensors(path, {"ids": torch.from_numpy(ids), "offsets": torch.from_numpy(offsets)})
    return TokenText(model.units, ids, offsets)
