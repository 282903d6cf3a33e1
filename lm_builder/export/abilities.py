"""What each target's decoder can load."""

from dataclasses import dataclass, replace

from corpora.support.errors import InputError
from corpora.support.settings import nearest
from lm_builder.ngram.formats.kenlm.order import KENLM_MAX_ORDER
from lm_builder.recognition.acoustic.tokens import AcousticTokens
from segmentation.units.marking import STYLES, Style

_BINARY = ("structure", "quantize")
_WEIGHTS = ("lm_weight", "insertion_penalty")
_PIECES: tuple[Style, ...] = ("sentencepiece",)
_UNTAGGED = tuple(style for style in STYLES if style != "tag")


@dataclass(frozen=True)
class Abilities:
    """The models that one target takes, and the options of its export."""

    loads: str
    """The file with the model, which the decoder loads; a glob within the exported folder."""
    options: tuple[str, ...] = ()
    """The fields of `ExportOptions` that apply, beside `tokens` and `memory`."""
    max_order: int | None = None
    """The highest order that the decoder loads as it is usually built."""
    markings: tuple[Style, ...] = STYLES
    whole_words: bool = False
    """Whether the units must be words."""
    own_pieces: bool = False
    """Whether the units must be the acoustic model's pieces."""
    neural: bool = False
    """Whether the decoder's main model is a neural one."""

    @property
    def loads_kenlm_binary(self) -> bool:
        """Whether `binary_size` tells the size of the loaded file."""
        return "quantize" in self.options


TARGETS = {
    "kaldi": Abilities("G.fst", ("lexicon", "phones", "silence_phone", "unk", *_WEIGHTS)),
    "flashlight": Abilities("lm.bin", ("lexicon", "lexicon_free", *_BINARY), KENLM_MAX_ORDER),
    "nemo": Abilities("lm.arpa", (), KENLM_MAX_ORDER, _PIECES, own_pieces=True),
    "icefall": Abilities("*gram.fst.txt", markings=_PIECES, own_pieces=True),
    "onnx": Abilities("lm.onnx", markings=_PIECES, own_pieces=True, neural=True),
    "pyctcdecode": Abilities(
        "language_model/lm.bin", (*_WEIGHTS, *_BINARY), KENLM_MAX_ORDER, _UNTAGGED, whole_words=True
    ),
    "kenlm": Abilities("lm.bin", _BINARY, KENLM_MAX_ORDER),
    "arpa": Abilities("lm.arpa", ("unk", "no_unk")),
}


def abilities_of(target: str, tokens: AcousticTokens | None = None) -> Abilities:
    """What a target takes, given the outputs of the acoustic model that it will run with."""
    if target not in TARGETS:
        raise InputError(f"unknown target {target!r}; {nearest(target, TARGETS)}")
    abilities = TARGETS[target]
    if tokens and tokens.marks_word_starts and not tokens.has_pieces:
        raise InputError(
            "holds byte-level or WordPiece tokens, which no export can spell with; use "
            "`lm-builder decode`, which takes them",
            tokens.path,
        )
    if tokens is None or abilities.whole_words:
        return abilities
    if target == "kaldi":
        abilities = replace(abilities, loads="HLG.fst")
    return replace(abilities, markings=_PIECES, own_pieces=True) if tokens.has_pieces else abilities
