"""icefall and sherpa-onnx's LODR, which step through an FST over piece ids."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from corpora.reserved import UNKNOWN, UNKNOWN_ID
from corpora.support.errors import InputError
from lm_builder.export.common import write_arpa_for_kenlm, write_symbols
from lm_builder.export.kaldi.fst import ARC, EPSILON, Fst
from lm_builder.export.kaldi.grammar import BACKOFF_SYMBOL, UNIGRAM_STATE, grammar_fst
from lm_builder.export.options import ExportOptions
from lm_builder.export.pieces.ids import piece_ids
from lm_builder.export.units.unit_model import UnitModel
from lm_builder.export.units.unknown import with_rare_unknown
from lm_builder.models.model import Model
from lm_builder.ngram.model import NgramModel
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.transcripts.utterances import write_lines


def export_icefall(model: Model, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`Ngram.arpa` over the pieces, and G over their ids as `Ngram.fst.txt`."""
    units = UnitModel(model)
    tokens, ids = piece_ids(model, options.tokens, "icefall")
    names = {unit: tokens.symbols[piece] for unit, piece in ids.items()}
    ngram = with_rare_unknown(units.renamed(names))
    write_lines(folder / f"{ngram.order}gram.fst.txt", piece_grammar(ngram, tokens, ids).lines())
    write_arpa_for_kenlm(ngram, folder / f"{ngram.order}gram.arpa")
    write_symbols(folder / "tokens.txt", [*tokens.symbols, BACKOFF_SYMBOL])
    return {"decoder": {"backoff_id": len(tokens.symbols)}}


def piece_grammar(ngram: NgramModel, tokens: AcousticTokens, ids: Mapping[int, int]) -> Fst:
    """G over piece ids. Back-off arcs have the id after the last piece's."""
    present = set(ids.values())
    absent = [piece for piece, number in tokens.written.items() if number not in present]
    if absent:
        raise InputError(
            f"the decoder needs every piece in the model, which lacks {len(absent):,}, such as "
            f"{absent[0]!r}; list all pieces with `ngram train --units`",
            tokens.path,
        )
    # Id 0 is icefall's blank, which as a label would be an epsilon.
    labels = [ids.get(unit, EPSILON) for unit in range(len(ngram.units))]
    labels[UNKNOWN_ID] = tokens.symbols.index(UNKNOWN) if UNKNOWN in tokens.symbols else EPSILON
    lacking = sorted(set(range(1, len(tokens.symbols))) - set(labels))
    return _with_rare_labels(grammar_fst(ngram, labels, len(tokens.symbols)), lacking)


def _with_rare_labels(grammar: Fst, labels: Sequence[int]) -> Fst:
    """icefall's LODR stops at an id with no arc, such as that of `<sos/eos>`."""
    sources = np.repeat(np.arange(len(grammar.final_costs)), np.diff(grammar.first_arc))
    loops = np.zeros(len(labels), ARC)
    loops["input"] = loops["output"] = labels
    loops["cost"] = grammar.arcs["cost"][sources == UNIGRAM_STATE].max()
    loops["target"] = UNIGRAM_STATE
    leaving = np.append(sources, loops["target"]).astype(np.int32)
    return Fst.of(leaving, np.append(grammar.arcs, loops), grammar.final_costs, "input")
