"""Kaldi's `lang` folder, and HLG for the CTC decoders that descend from Kaldi."""

from collections.abc import Sequence
from pathlib import Path
from typing import Any

from corpora.reserved import UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.support.progress import log
from lm_builder.export.common import check_symbols, write_missing, write_symbols
from lm_builder.export.kaldi.ctc_graph import ctc_graph, write_sherpa_tokens
from lm_builder.export.kaldi.fst import EPSILON
from lm_builder.export.kaldi.grammar import backoff_label, word_grammar, word_label, word_symbols
from lm_builder.export.kaldi.lexicon_fsts import LabelledEntry, phone_lexicon, without_marks
from lm_builder.export.kaldi.phone_lists import write_phone_lists
from lm_builder.export.kaldi.phones import PhoneTable, SpellerForKaldi
from lm_builder.export.memory import check_graph
from lm_builder.export.options import ExportOptions
from lm_builder.export.units.lexicon import Entry, Lexicon, Place, build_lexicon
from lm_builder.export.units.unit_model import UnitModel
from lm_builder.models.model import Model
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.acoustic.unit_spellings import GraphemeSpeller, ListedSpeller, Speller
from lm_builder.recognition.transcripts.utterances import write_lines
from segmentation.graphemes import Graphemes


def export_kaldi(model: Model, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """A `lang` folder with G; with tokens, `HLG.fst` too."""
    units = UnitModel(model)
    # Kaldi refuses any white space in a symbol, U+00A0 included.
    kept = {unit: name for unit, name in enumerate(units.units) if name.split() == [name]}
    words = word_symbols(units.names(kept), options.unk)
    check_symbols(words)
    tokens, weights = options.tokens, options.weights
    if not tokens and weights != ExportOptions().weights:
        raise InputError("the weights go into HLG.fst, which needs --tokens")
    in_tokens = None
    if tokens:
        tokens.require_blank()
        in_tokens = build_lexicon(units, SpellerForKaldi(units.speller(tokens, options.lexicon)))
    given = PhoneTable.read(options.phones, options.silence_phone) if options.phones else None
    if in_tokens and options.lexicon and not given:
        lexicon = in_tokens
    else:
        lexicon = build_lexicon(units, SpellerForKaldi(_speller(units, options), given))
    phones = given or PhoneTable.of(lexicon, options.silence_phone)
    check_graph(units.ngram, in_tokens)

    write_symbols(folder / "words.txt", words)
    write_lines(folder / "oov.txt", [options.unk])
    write_lines(folder / "oov.int", [word_label(UNKNOWN_ID)])
    _write_lexicon(units, lexicon, phones, words, folder)
    word_grammar(units.ngram).write(folder / "G.fst")
    if not (tokens and in_tokens):
        return write_missing(folder, lexicon.missing)
    ctc_graph(in_tokens, tokens, units.ngram, weights).write(folder / "HLG.fst")
    write_sherpa_tokens(tokens, folder / "tokens.txt")
    log.info(f"HLG.fst holds the weights {weights}")
    decoder = {**weights.as_json(), "sherpa_onnx_result": _sherpa_result(tokens, options)}
    return {"decoder": decoder, **write_missing(folder, lexicon.missing + in_tokens.missing)}


def _speller(model: UnitModel, options: ExportOptions) -> Speller:
    if options.lexicon:
        return ListedSpeller(options.lexicon, model.fold, None)
    return GraphemeSpeller(model.segmenter.graphemes if model.segmenter else Graphemes())


def _sherpa_result(tokens: AcousticTokens, options: ExportOptions) -> str:
    """The field of sherpa-onnx's result to read. Its offline `text` lists all tokens but 0."""
    if options.lexicon or tokens.separator == 0 or 0 in tokens.written.values():
        log.info("With these tokens, rejoin the `words` of sherpa-onnx's result, not its `text`.")
        return "words"
    return "text"


def _write_lexicon(
    model: UnitModel, lexicon: Lexicon, phones: PhoneTable, words: Sequence[str], folder: Path
) -> None:
    unknown = Entry(UNKNOWN_ID, Place.BEFORE, Place.AFTER, (phones.noise,))
    entries = [unknown, *lexicon.entries]
    # Kaldi's format_lm.sh refuses a list with a unit that has no phones, such as a lone `▁`.
    spoken = (entry for entry in entries if entry.symbols)
    plain = (" ".join([words[word_label(entry.unit)], *entry.symbols]) for entry in spoken)
    write_lines(folder / "lexicon.txt", dict.fromkeys(plain))
    labelled = [
        LabelledEntry(
            word_label(entry.unit),
            entry.source,
            entry.target,
            phones.labels_of(entry),
            lexicon.cost(entry),
        )
        for entry in entries
    ]
    tag = None if lexicon.tag is None else word_label(lexicon.tag)
    spelling, marks = phone_lexicon(
        labelled, len(phones.symbols), backoff_label(model.ngram), tag, phones.silence_label
    )
    spelling.write(folder / "L_disambig.fst")
    without_marks(spelling, marks).write(folder / "L.fst")
    write_phone_lists(phones, marks, folder)

    # Kaldi takes the times of units from this list. A word_boundary.int would give wrong ones.
    spellings = [(EPSILON, (phones.silence_label,)), *([] if tag is None else [(tag, ())])]
    spellings += dict.fromkeys((entry.output, entry.inputs) for entry in labelled)
    by_name = ([words[word]] * 2 + [phones.symbols[p] for p in heard] for word, heard in spellings)
    by_label = (map(str, (word, word, *heard)) for word, heard in spellings)
    write_lines(folder / "phones" / "align_lexicon.txt", map(" ".join, by_name))
    write_lines(folder / "phones" / "align_lexicon.int", map(" ".join, by_label))
