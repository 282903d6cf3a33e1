"""HLG: the graph that sherpa-onnx and kaldi-decoder search a CTC model's output in."""

import tempfile
from pathlib import Path

from corpora.support.errors import InputError, import_extra
from corpora.support.files import unfinished, write_text
from lm_builder.export.kaldi.ctc_topology import with_ctc_topology
from lm_builder.export.kaldi.fst import Fst
from lm_builder.export.kaldi.grammar import backoff_label, word_grammar, word_label
from lm_builder.export.kaldi.lexicon_fsts import LabelledEntry, TokenLabels, token_lexicon
from lm_builder.export.units.lexicon import Lexicon, Place
from lm_builder.ngram.model import NgramModel
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.tuning import Weights
from segmentation.units.marking import WORD_START

_SKIPPED_BY_SHERPA = ("</s>", "SIL")


def ctc_graph(lexicon: Lexicon, tokens: AcousticTokens, model: NgramModel, weights: Weights) -> Fst:
    """HLG from token id + 1 to the labels of `words.txt`, with the weights built in."""
    labels = TokenLabels(len(tokens.symbols))
    entries = [
        LabelledEntry(
            word_label(entry.unit),
            entry.source,
            entry.target,
            tuple(labels.label(tokens.written[symbol]) for symbol in entry.symbols),
            weights.lm_weight * lexicon.cost(entry)
            + weights.insertion_penalty * (entry.source == Place.BEFORE),
        )
        for entry in lexicon.entries
    ]
    tag = None if lexicon.tag is None else word_label(lexicon.tag)
    spelling = token_lexicon(entries, labels, backoff_label(model), tag, tokens.separator)
    graph = _optimized_composition(spelling, word_grammar(model, weights.lm_weight))
    return with_ctc_topology(graph, labels, tokens.require_blank(), tokens.separator)


def write_sherpa_tokens(tokens: AcousticTokens, path: Path) -> None:
    """The tokens under the names from which sherpa-onnx makes the right text."""
    blank = tokens.require_blank()
    names = {blank: "<blk>", tokens.separator: WORD_START}
    listed = [(names.get(token, symbol), token) for token, symbol in enumerate(tokens.symbols)]
    if blank:
        # Its offline decoder prints any blank but token 0, unless that has a name that it skips.
        alias = next((name for name in _SKIPPED_BY_SHERPA if name not in tokens.symbols), "</s>")
        listed = [*((name, token) for name, token in listed if name != alias), (alias, blank)]
    write_text(path, "".join(f"{name} {token}\n" for name, token in listed))


def _optimized_composition(lexicon: Fst, grammar: Fst) -> Fst:
    kaldifst = import_extra("kaldifst", "decode")
    with tempfile.TemporaryDirectory() as scratch, unfinished(Path(scratch)) as folder:
        paths = [folder / name for name in ("L", "G", "LG")]
        lexicon.write(paths[0])
        grammar.write(paths[1])
        del grammar
        graph = kaldifst.compose(*(kaldifst.StdVectorFst.read(str(path)) for path in paths[:2]))
        kaldifst.determinize_star(graph)
        kaldifst.minimize_encoded(graph)
        if not graph.write(str(paths[2])):
            raise InputError("could not be written; is the disk full?", paths[2])
        del graph
        return Fst.read(paths[2])
