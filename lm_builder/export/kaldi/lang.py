"""Kaldi's `lang` folder, and HLG for the CTC decoders that descend from Kaldi."""

from pathlib import Path
from typing import Any

from corpora.reserved import UNKNOWN_ID
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.progress import log
from lm_builder.export.common import check_symbols, write_missing
from lm_builder.export.kaldi.hlg import (
    CtcGraph,
    backoff_label,
    grammar_fst,
    kaldifst,
    symbol_table,
    word_label,
    word_symbols,
    write_fst,
)
from lm_builder.export.kaldi.lexicon_fst import LabelledEntry, LexiconFst
from lm_builder.export.kaldi.phones import PhoneTable, SpellerOfPhones
from lm_builder.export.lexicon import Entry, Lexicon, Place, build_lexicon
from lm_builder.export.options import ExportOptions
from lm_builder.export.unit_model import UnitModel
from lm_builder.recognition.acoustic.unit_spellings import GraphemeSpeller, ListedSpeller, Speller
from lm_builder.recognition.transcripts.utterances import write_lines
from segmentation.graphemes import Graphemes


def export_kaldi(model: UnitModel, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """The word list, the lexicon, L and G; with tokens, `HLG.fst` too."""
    words = word_symbols(model.units, options.unk)
    check_symbols(words)
    tokens, weights = options.tokens, options.weights
    if not tokens and weights != ExportOptions().weights:
        raise InputError("the weights go into HLG.fst, which needs --tokens")
    weights.require_lm()
    in_tokens = None
    if tokens:
        tokens.require_blank()
        in_tokens = build_lexicon(model, model.speller(tokens, options.lexicon))
    given = PhoneTable.read(options.phones, options.silence_phone) if options.phones else None
    if in_tokens and options.lexicon and not given:
        lexicon = in_tokens
    else:
        speller = _speller(model, options)
        lexicon = build_lexicon(model, SpellerOfPhones(speller, given) if given else speller)
    phones = given or PhoneTable.of(lexicon, options.silence_phone)

    write_text(folder / "words.txt", symbol_table(words))
    write_lines(folder / "oov.txt", [options.unk])
    write_lines(folder / "oov.int", [word_label(UNKNOWN_ID)])
    _write_lexicon(model, lexicon, phones, words, folder)
    write_fst(grammar_fst(model.ngram), folder / "G.fst")
    if not (tokens and in_tokens):
        return write_missing(folder, lexicon.missing)
    graph = CtcGraph(in_tokens, tokens, model.ngram, weights.lm_weight)
    write_fst(graph.for_export(weights.insertion_penalty), folder / "HLG.fst")
    write_text(folder / "tokens.txt", symbol_table(tokens.symbols))
    log.info(f"HLG.fst holds the weights {weights}")
    missing = write_missing(folder, lexicon.missing + in_tokens.missing)
    return {"decoder": weights.as_json(), **missing}


def _speller(model: UnitModel, options: ExportOptions) -> Speller:
    if options.lexicon:
        return ListedSpeller(options.lexicon, model.fold, None)
    return GraphemeSpeller(model.segmenter.graphemes if model.segmenter else Graphemes())


def _write_lexicon(
    model: UnitModel, lexicon: Lexicon, phones: PhoneTable, words: list[str], folder: Path
) -> None:
    unknown = Entry(UNKNOWN_ID, Place.BEFORE, Place.AFTER, (phones.noise,))
    entries = [unknown, *lexicon.entries]
    plain = (" ".join([words[word_label(entry.unit)], *entry.symbols]) for entry in entries)
    write_lines(folder / "lexicon.txt", dict.fromkeys(plain))
    labelled = [
        LabelledEntry(word_label(entry.unit), entry.source, entry.target, phones.labels_of(entry))
        for entry in entries
    ]
    tag = None if lexicon.tag is None else word_label(lexicon.tag)
    spelled = LexiconFst(
        labelled, len(phones.symbols), backoff_label(model.ngram), tag, silence=phones.silence_label
    )
    transducer = kaldifst().compile(spelled.text)
    kaldifst().arcsort(transducer, sort_type="olabel")
    # Kaldi's mkgraph.sh wants both names, and reads the second.
    write_fst(transducer, folder / "L.fst")
    write_fst(transducer, folder / "L_disambig.fst")
    marks = [f"#{number}" for number in range(len(spelled.disambiguation_labels))]
    write_text(folder / "phones.txt", symbol_table([*phones.symbols, *marks]))
    write_lines(folder / "phones" / "disambig.txt", marks)
    write_lines(folder / "phones" / "disambig.int", spelled.disambiguation_labels)
    write_lines(folder / "phones" / "silence.csl", [":".join(map(str, phones.silent_labels))])
