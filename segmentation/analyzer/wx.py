"""Kannada script and its WX spelling in ASCII, as in `huduganigeV`."""

import re

from segmentation.analyzer.analysis import TAG, Analysis, inner_cuts

_VOWEL_NAMES = ("a", "A", "i", "I", "u", "U", "q", "Q", "eV", "e", "E", "oV", "o", "O")
_VOWELS = dict(zip(_VOWEL_NAMES, "ಅಆಇಈಉಊಋೠಎಏಐಒಓಔ", strict=True))
_VIRAMA = "\u0ccd"
_SIGNS = {"": _VIRAMA, **dict(zip(_VOWEL_NAMES, ["", *"ಾಿೀುೂೃೄೆೇೈೊೋೌ"], strict=True))}
_CONSONANTS = {
    **dict(zip("kKgGfcCjJFtTdDNwWxXnpPbBm", "ಕಖಗಘಙಚಛಜಝಞಟಠಡಢಣತಥದಧನಪಫಬಭಮ", strict=True)),
    **dict(zip([*"yrlvSRsh", "lY", "rY"], "ಯರಲವಶಷಸಹಳಱ", strict=True)),
}
_CONSONANTS |= {name + "Z": letter + "\u0cbc" for name, letter in _CONSONANTS.items()}
_SYLLABLES = {
    **{
        consonant + vowel: letter + sign
        for consonant, letter in _CONSONANTS.items()
        for vowel, sign in _SIGNS.items()
    },
    **_VOWELS,
    **{"M": "ಂ", "H": "ಃ", "z": "ಁ"},
}
_NAMES = {syllable: name for name, syllable in _SYLLABLES.items()}
_VOWEL_ENDINGS = frozenset("".join(_SIGNS.values()))

_WX_SYLLABLE = re.compile(r"[^\WaAiIuUqQeEoOMHz]Y?Z?(?:[eo]V|[aAiIuUqQeEoO])?|[eo]V|.", re.ASCII)
_KANNADA_SYLLABLE = re.compile(r"[\u0c80-\u0cff]\u0cbc?[\u0cbe-\u0ccd]?")
has_latin = re.compile("[A-Za-z]").search


def to_kannada(text: str) -> str:
    """Spell WX in Kannada script. Anything else stays."""
    return _WX_SYLLABLE.sub(lambda match: _SYLLABLES.get(match[0], match[0]), text)


def to_wx(text: str) -> str:
    """Spell Kannada script in WX. Anything else stays."""
    return _KANNADA_SYLLABLE.sub(lambda match: _NAMES.get(match[0], match[0]), text)


def is_wx(text: str) -> bool:
    """Whether this is Latin text that WX gives back unchanged from Kannada script."""
    if not has_latin(text):
        return False
    kannada = to_kannada(text)
    return not has_latin(kannada) and to_wx(kannada) == text


def respell_reading(reading: str, wx: bool) -> str:
    """A reading with its lemma in WX or in Kannada script, and its tags as they are."""
    parts = TAG.split(reading)
    parts[::2] = map(to_wx if wx else to_kannada, parts[::2])
    return "".join(parts)


def analysis_in_wx(analysis: Analysis) -> Analysis:
    """The same analysis in WX. A cut before a vowel sign falls between consonant and vowel."""
    form = to_wx(analysis.form)
    cuts = {
        len(to_wx(analysis.form[:cut])) - (analysis.form[cut] in _VOWEL_ENDINGS)
        for cut in analysis.cuts
    }
    inner = inner_cuts(cuts, form)
    return Analysis(form, respell_reading(analysis.reading, wx=True), inner, *analysis[3:])


def analysis_in_kannada(analysis: Analysis) -> Analysis:
    """The inverse of `analysis_in_wx`."""
    form = to_kannada(analysis.form)
    cuts = {len(to_kannada(analysis.form[:cut]).removesuffix(_VIRAMA)) for cut in analysis.cuts}
    # A consonant that no vowel follows keeps its virama.
    inner = inner_cuts((cut + (form[cut : cut + 1] == _VIRAMA) for cut in cuts), form)
    return Analysis(form, respell_reading(analysis.reading, wx=False), inner, *analysis[3:])
