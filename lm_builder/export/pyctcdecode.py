"""The folder of pyctcdecode and Hugging Face's `Wav2Vec2ProcessorWithLM`."""

from pathlib import Path
from typing import Any

from corpora.support.errors import InputError
from corpora.support.files import write_json
from corpora.support.progress import log
from lm_builder.export.common import check_kenlm_order, write_missing
from lm_builder.export.options import ExportOptions
from lm_builder.export.units.lexicon import build_lexicon
from lm_builder.export.units.unit_model import UnitModel
from lm_builder.models.model import Model
from lm_builder.ngram.formats.kenlm.writer import write_kenlm
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from lm_builder.recognition.transcripts.utterances import write_lines
from segmentation.units.marking import WORD_START

_UNKNOWN_LABEL = "⁇"


def export_pyctcdecode(model: Model, options: ExportOptions, folder: Path) -> dict[str, Any]:
    """`language_model/`, and with tokens `alphabet.json`."""
    units = UnitModel(model)
    if not units.has_whole_words or model.marking.style == "tag":
        raise InputError(
            "pyctcdecode looks up whole words, so morphs or <w> would make recognition worse; "
            "export a `word` model with left marking, or export this one to kaldi or flashlight"
        )
    check_kenlm_order(units, "pyctcdecode")
    words, missing = units.texts, []
    if tokens := options.tokens:
        letters = AcousticTokens(tuple(sorted(tokens.characters)), tokens.path)
        lexicon = build_lexicon(units, units.letter_speller(letters))
        words = {entry.unit: "".join(entry.symbols) for entry in lexicon.entries}
        missing = lexicon.missing
        alphabet = {"labels": _labels(tokens), "is_bpe": tokens.has_pieces}
        write_json(folder / "alphabet.json", alphabet)
    else:
        log.warning("No --tokens, so letter case is unchecked and alphabet.json is not written.")
    attributes = {
        "alpha": float(options.weights.lm_weight),
        "beta": 0.0 - options.insertion_penalty,
        "unk_score_offset": -10.0,
        "score_boundary": True,
    }
    write_json(folder / "language_model" / "attrs.json", attributes)
    write_lines(folder / "language_model" / "unigrams.txt", words.values())
    write_kenlm(units.renamed(words), folder / "language_model" / "lm.bin", options.binary_format)
    return write_missing(folder, missing)


def _labels(tokens: AcousticTokens) -> list[str]:
    """The tokens under pyctcdecode's names. It takes a blank that is not listed to be last."""
    unknown = WORD_START + _UNKNOWN_LABEL + WORD_START if tokens.has_pieces else _UNKNOWN_LABEL
    special = {tokens.separator: " ", tokens.blank: ""}
    labels = [
        special.get(number, unknown if symbol.lower() in ("<unk>", "[unk]") else symbol)
        for number, symbol in enumerate(tokens.symbols)
    ]
    if tokens.blank is None:
        log.warning("No token is named as the blank, so it is taken to follow the last one.")
        labels.append("")
    return labels
