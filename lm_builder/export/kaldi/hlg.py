"""G and HLG, built with kaldilm and kaldifst."""

import os
import sys
import tempfile
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path
from types import ModuleType
from typing import Any

from corpora.reserved import RESERVED, SENTENCE_END, SENTENCE_START, UNKNOWN_ID
from corpora.support.errors import InputError, import_extra
from corpora.support.files import unfinished, write_text
from lm_builder.export.kaldi.lexicon_fst import EPSILON, LabelledEntry, LexiconFst
from lm_builder.export.lexicon import Lexicon, Place
from lm_builder.ngram.formats.arpa.writer import write_arpa
from lm_builder.ngram.model import NgramModel
from lm_builder.recognition.acoustic.tokens import AcousticTokens

Fst = Any
"""A transducer of kaldifst, which has no types."""

MAX_CTC_TOKENS = 5_000
"""The CTC topology has an arc for each pair of tokens."""
_BACKOFF_SYMBOL = "#0"


def kaldifst() -> ModuleType:
    """The FST library of the `decode` extra."""
    return import_extra("kaldifst", "decode")


def word_symbols(units: Sequence[str], unknown: str) -> list[str]:
    """The lines of Kaldi's `words.txt`, in label order."""
    listed = units[len(RESERVED) :]
    return ["<eps>", unknown, *listed, _BACKOFF_SYMBOL, SENTENCE_START, SENTENCE_END]


def word_label(unit: int) -> int:
    """A unit's label in `words.txt`."""
    return 1 if unit == UNKNOWN_ID else unit - 1


def backoff_label(model: NgramModel) -> int:
    """The label of `#0` in `words.txt`."""
    return word_label(len(model.units))


def symbol_table(symbols: Sequence[str]) -> str:
    """OpenFst's text form of a list of symbols."""
    return "".join(f"{symbol} {label}\n" for label, symbol in enumerate(symbols))


def grammar_fst(model: NgramModel, weight: float = 1) -> Fst:
    """G over the labels of `words.txt`, with `#0` on back-off arcs and costs times `weight`."""
    labels = [word_label(unit) for unit in range(len(model.units))]
    return labelled_grammar_fst(_scaled(model, weight), labels, backoff_label(model))


def labelled_grammar_fst(model: NgramModel, labels: Sequence[int], backoff: int) -> Fst:
    """G with a label for each unit; units labelled `EPSILON` are left out."""
    kaldilm = import_extra("kaldilm", "decode")
    # kaldilm ends the process on text that it dislikes, so it sees only numbers.
    numbered = [*RESERVED, *map(str, range(len(RESERVED), len(labels)))]
    unused = max(backoff, *labels) + 1
    table = {"<eps>": EPSILON}
    table |= {name: label for name, label in zip(numbered, labels, strict=True) if label != EPSILON}
    table |= {_BACKOFF_SYMBOL: backoff, SENTENCE_START: unused, SENTENCE_END: unused + 1}
    with tempfile.TemporaryDirectory() as scratch, unfinished(Path(scratch)):
        arpa, symbols, output = (Path(scratch, name) for name in ("lm.arpa", "symbols", "G.fst"))
        write_arpa(NgramModel(numbered, model.levels), arpa)
        write_text(symbols, "".join(f"{name} {label}\n" for name, label in table.items()))
        with _native_messages_dropped():
            kaldilm.arpa2fst(
                str(arpa),
                output_fst=str(output),
                disambig_symbol=_BACKOFF_SYMBOL,
                read_symbol_table=str(symbols),
            )
        return kaldifst().StdVectorFst.read(str(output))


def write_fst(fst: Fst, path: Path) -> None:
    """Write OpenFst's binary format."""
    if not fst.write(str(path)):
        raise InputError("could not be written; is the disk full?", path.name)


class CtcGraph:
    """A lexicon and a grammar, composed once, from which HLG is made.

    Inside, token `t` is label `t + 1`, and `t + 1 + tokens` where it is the first of a word.
    That lets the topology charge for each word, whatever the marking.
    """

    def __init__(self, lexicon: Lexicon, tokens: AcousticTokens, model: NgramModel, weight: float):
        self._tokens, self._blank = tokens, tokens.require_blank()
        size = len(tokens.symbols)
        entries = []
        for unit, source, target, symbols in lexicon.entries:
            labels = [tokens.written[symbol] + 1 for symbol in symbols]
            if labels and source != Place.INSIDE:
                labels[0] += size
            entries.append(LabelledEntry(word_label(unit), source, target, tuple(labels)))
        separator = None if tokens.separator is None else tokens.separator + 1
        self._labels = sorted({label for entry in entries for label in entry.inputs})
        self._labels += [separator] if separator else []
        if len({self._token_of(label) for label in self._labels}) > MAX_CTC_TOKENS:
            raise InputError(
                f"a graph holds at most {MAX_CTC_TOKENS:,} tokens; export to flashlight instead",
                tokens.path,
            )
        tag = None if lexicon.tag is None else word_label(lexicon.tag)
        spelled = LexiconFst(entries, 2 * size + 1, backoff_label(model), tag, separator=separator)
        self._disambiguation_labels = spelled.disambiguation_labels
        self._lexicon_grammar = _lexicon_grammar(spelled, grammar_fst(model, weight))

    def for_export(self, insertion_penalty: float) -> Fst:
        """HLG as sherpa-onnx takes it: the input label of token `t` is `t + 1`."""
        # A third smaller, at the cost of more time than one search would win back.
        kaldifst().minimize_encoded(self._lexicon_grammar)
        return self._with_topology(insertion_penalty, keep_word_starts=False)

    def for_tuning(self) -> Fst:
        """HLG that reads a word's first frame from a second copy of the emissions' columns."""
        return self._with_topology(0, keep_word_starts=True)

    def _token_of(self, label: int) -> int:
        return (label - 1) % len(self._tokens.symbols)

    def _with_topology(self, penalty: float, keep_word_starts: bool) -> Fst:
        topology = kaldifst().compile("".join(self._topology(penalty, keep_word_starts)))
        kaldifst().arcsort(topology, sort_type="olabel")
        kaldifst().arcsort(self._lexicon_grammar, sort_type="ilabel")
        return kaldifst().compose(topology, self._lexicon_grammar)

    def _topology(self, penalty: float, keep_word_starts: bool) -> Iterator[str]:
        """H. Each state is the last token read; the first is the start."""
        separator, blank = self._tokens.separator, self._blank
        start = blank if separator is None else separator
        entering = []
        for label in self._labels:
            token = self._token_of(label)
            read = label if keep_word_starts else token + 1
            entering.append((token, f" {token} {read} {label} {penalty * (label > token + 1)}\n"))
        for state in dict.fromkeys([start, blank, *(token for token, _ in entering)]):
            # Separators at the start, or with only blanks between them, count as one.
            yield f"{state} {state if state == separator else blank} {blank + 1} {EPSILON}\n"
            if state != blank:
                yield f"{state} {state} {state + 1} {EPSILON}\n"
            yield "".join([f"{state}{arc}" for token, arc in entering if token != state])
            for label in self._disambiguation_labels:
                yield f"{state} {state} {EPSILON} {label}\n"
            yield f"{state}\n"


def _lexicon_grammar(lexicon: LexiconFst, grammar: Fst) -> Fst:
    library = kaldifst()
    spelled = library.compile(lexicon.text)
    library.arcsort(spelled, sort_type="olabel")
    composed = library.compose(spelled, grammar)
    library.determinize_star(composed)
    return composed


def _scaled(model: NgramModel, weight: float) -> NgramModel:
    levels = [
        replace(
            level,
            log10_probability=weight * level.log10_probability,
            log10_backoff=weight * level.log10_backoff,
        )
        for level in model.levels
    ]
    return NgramModel(model.units, levels)


@contextmanager
def _native_messages_dropped() -> Iterator[None]:
    """kaldilm logs each section that it reads, from C++."""
    sys.stderr.flush()
    saved = os.dup(2)
    try:
        with Path(os.devnull).open("wb") as sink:
            os.dup2(sink.fileno(), 2)
        yield
    finally:
        os.dup2(saved, 2)
        os.close(saved)
