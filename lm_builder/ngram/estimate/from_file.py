"""From a file of units to an ARPA file."""

from collections.abc import Sequence
from pathlib import Path
from unicodedata import is_normalized

from corpora.reading.in_memory import PathOrLines, as_source
from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.memory.limit import limited_to
from corpora.support.memory.sizes import parse_size
from corpora.support.outputs import check_output_file
from corpora.support.progress import log
from lm_builder.ngram.estimate.kneser_ney import check_order_and_pruning, estimate
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.kenlm.order import warn_above_kenlm_order
from lm_builder.ngram.formats.unit_text import read_unit_list, read_units
from lm_builder.ngram.model import NgramModel
from segmentation.units.telling import check_marked_alike

_LEAST_MEMORY = 300 << 20


def train_ngram(
    text: PathOrLines,
    output: Path | str | None = None,
    *,
    order: int = 6,
    prune: Sequence[int] = (),
    max_ngrams: int | None = None,
    dev: PathOrLines | None = None,
    units: PathOrLines | None = None,
    memory: int | str | None = None,
    format: str | None = None,
    column: str | int | None = None,
    encoding: str = "utf-8",
) -> NgramModel:
    """Estimate a Kneser-Ney model from sentences of units, and write it to `output` as ARPA.

    `prune` drops n-grams seen at most so often, one count an order. `max_ngrams` instead finds
    the best model of that size, tuned on `dev`. `units` lists units that get a unigram even if
    `text` lacks them. The work stays within `memory`, such as `2G`, or else within what the
    machine has. Each text is a file or a list of lines.
    """
    source, prune = as_source(text), list(prune)
    layout = (format, None if column is None else str(column), encoding)
    memory = parse_size(memory) if isinstance(memory, str) else memory
    _check_settings(order, prune, max_ngrams, dev is not None, memory)
    check_output_file(output, [source, dev, units])
    listed = [] if units is None else read_unit_list(as_source(units, "units"))
    vocabulary = list(dict.fromkeys([*RESERVED, *listed]))
    with limited_to(memory):
        train = read_units(source, *layout, vocabulary)
        if max_ngrams is None:
            model = estimate(train, order, prune, prune_units=units is None)
        else:
            from lm_builder.ngram.refit.budget.estimation import estimate_within_budget

            held_out = None
            if dev is not None:
                held_out = read_units(dev_source := as_source(dev, "dev"), *layout)
                check_marked_alike(held_out, set(train.vocabulary), Path(str(dev_source)))
            model = estimate_within_budget(train, held_out, order, max_ngrams)
        if output is not None:
            write_arpa(model, Path(output))
            log.info(f"Wrote {model.ngrams:,} n-grams over {len(model.units):,} units to {output}.")
    _advise(model)
    return model


def _advise(model: NgramModel) -> None:
    warn_above_kenlm_order(model.order)
    if model.order == 1:
        log.warning("KenLM, and decoders built on it, read no unigram model; they need order 2.")
    if decomposed := next((unit for unit in model.units if not is_normalized("NFC", unit)), None):
        log.warning(
            f"Units are taken as they are, and some, such as {decomposed!r:.60}, are not in NFC: "
            "they will not match text from `lm-builder normalize` or `segment`."
        )


def _check_settings(
    order: int, prune: Sequence[int], max_ngrams: int | None, has_dev: bool, memory: int | None
) -> None:
    check_order_and_pruning(order, prune)
    if len(prune) > order:
        raise InputError(f"--prune has {len(prune)} counts for order {order}; give one an order")
    if max_ngrams is not None and max_ngrams < 1:
        raise InputError(f"--max-ngrams must be at least 1, not {max_ngrams}")
    if max_ngrams is None and has_dev:
        raise InputError("--dev tunes a model of a given size; add --max-ngrams or leave it out")
    if max_ngrams is not None and prune:
        raise InputError("--prune and --max-ngrams both set the size; keep one of them")
    if memory is not None and memory < _LEAST_MEMORY:
        log.warning(
            f"The program itself takes up to {_LEAST_MEMORY >> 20}M, whatever --memory says."
        )
