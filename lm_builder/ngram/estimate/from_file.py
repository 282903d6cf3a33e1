"""From a file of units to an ARPA file."""

from collections.abc import Sequence
from pathlib import Path
from unicodedata import is_normalized

from corpora.reserved import RESERVED
from corpora.support.errors import InputError
from corpora.support.files import check_output
from corpora.support.progress import log
from corpora.support.sizes import parse_size
from corpora.tokens import TokenText, offsets_of
from lm_builder.ngram.counting.storage import Workspace
from lm_builder.ngram.counting.windows import UnitStream, check_length
from lm_builder.ngram.estimate.kneser_ney import check_order_and_pruning, estimate_stream
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.formats.fields import UnitTable
from lm_builder.ngram.formats.kenlm_order import warn_above_kenlm_order
from lm_builder.ngram.formats.unit_text import read_unit_list, read_units, unit_blocks
from lm_builder.ngram.model import NgramModel
from lm_builder.ngram.scoring import padded_ids
from segmentation.units.telling import check_marked_alike

_LEAST_MEMORY = 300 << 20
_DEFAULT_MEMORY = 400 << 20
_DEFAULT_MEMORY_PER_UNIT = 4


def train_ngram(
    text: Path | str,
    output: Path | str,
    *,
    order: int = 6,
    prune: Sequence[int] = (),
    max_ngrams: int | None = None,
    dev: Path | str | None = None,
    units: Path | str | None = None,
    memory: int | str | None = None,
) -> NgramModel:
    """Estimate a Kneser-Ney model from a file of units, write it as ARPA and return it.

    `prune` drops n-grams seen at most so often, one count an order. `max_ngrams` instead finds
    the best model of that size, tuned on `dev`. The file `units` lists units that get a unigram
    even if `text` lacks them. Beyond `memory`, by default 400M and 4 bytes for each unit of
    the text, the work goes to temporary files.
    """
    text, output = Path(text), Path(output)
    memory = parse_size(memory) if isinstance(memory, str) else memory
    _check_settings(order, prune, max_ngrams, dev is not None, memory)
    check_output(output, [Path(path) for path in (text, dev, units) if path is not None])
    listed = [] if units is None else read_unit_list(Path(units))
    vocabulary = list(dict.fromkeys([*RESERVED, *listed]))
    if max_ngrams is None:
        stream, vocabulary = _read_stream(text, vocabulary, order, memory)
        model = estimate_stream(stream, vocabulary, order, prune, prune_units=units is None)
    else:
        from lm_builder.ngram.refit.budget.estimation import estimate_within_budget

        train = read_units(text)
        train = train.in_vocabulary(list(dict.fromkeys([*vocabulary, *train.vocabulary])))
        held_out = None
        if dev is not None:
            held_out = read_units(Path(dev))
            check_marked_alike(held_out, set(train.vocabulary), Path(dev))
        model = estimate_within_budget(train, held_out, order, max_ngrams, memory)
    write_arpa(model, output)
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
    if max_ngrams is None and has_dev:
        raise InputError("--dev tunes a model of a given size; add --max-ngrams or leave it out")
    if max_ngrams is not None and prune:
        raise InputError("--prune and --max-ngrams both set the size; keep one of them")
    if memory is not None and memory < _LEAST_MEMORY:
        log.warning(
            f"The program itself takes up to {_LEAST_MEMORY >> 20}M, whatever --memory says."
        )


def _read_stream(
    path: Path, vocabulary: Sequence[str], order: int, memory: int | None
) -> tuple[UnitStream, list[str]]:
    """Read a text into a column, never whole into memory. Also returns all its units."""
    table = UnitTable(vocabulary)
    padded = Workspace.within(memory or _DEFAULT_MEMORY, order).column()
    for ids, lengths in unit_blocks(path, table):
        padded.append(padded_ids(TokenText((), ids, offsets_of(lengths))))
        check_length(len(padded))
    units = table.units()
    memory = memory or _DEFAULT_MEMORY + _DEFAULT_MEMORY_PER_UNIT * len(padded)
    return UnitStream(padded, len(units), Workspace.within(memory, order, len(padded))), units
