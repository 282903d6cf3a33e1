"""The spelling rules of each script and language.

The sources are Unicode's word boundaries (UAX #29), its compatibility forms and its list of
sequences that should not be written (DoNotEmit.txt), and CLDR's letters for each language.
Stored segmenters carry their own copy of the rules, so this table may change.
"""

from functools import cache

from corpora.orthography.rules import HYPHENS_AND_APOSTROPHES, SpellingRules, WordMarks

_DIGIT, _NOT_DIGIT, _LATIN, _HEBREW = r"\d", r"^\d", "a-zA-ZÀ-ɏ", "\u0591-\u05f2"
_COMPATIBLE = (
    "µſĲĳĿŀŉǄ-ǌǱ-ǳ"  # Latin letters and digraphs
    "ϐϑϕϖϰϱϵ"  # Greek letters in the shape of symbols
    "\ufb13-\ufb17"  # Armenian ligatures
    "\ufb20-\ufb28\ufb4f"  # Wide Hebrew letters
    "\ufb50-\ufbb1\ufbd3-\ufc5d\ufc64-\ufd3d\ufd50-\ufdc7\ufdf2\ufe80-\ufefc"  # Arabic shapes
    "\u2f00-\u2fd5"  # Radicals in place of Chinese characters
    "０-９Ａ-Ｚａ-ｚ％＆\uff66-\uff9f"  # Full-width Latin and half-width katakana
)

# In `a>b`, `a` is another encoding of `b`. Each of these is safe in any language.
_SAME_BY_SCRIPT = {
    "apostrophes": "’>' ‘>' ‛>' ＇>' ՚>' ׳>'",
    "hyphens": "\u2010>- \u2011>- \ufe63>- \uff0d>- \u058a>- \u05be>- \u2e17>-",
    # The first is what lowering `İ` gives outside Turkish.
    "Latin": "i\u0307>i ı\u0307>i ȷ\u0307>j",
    # Armenian writes its question and exclamation marks over a vowel inside the word.
    "Armenian": "՞> ՜> ՛> եւ>և",
    "Hebrew": '״>" \u05f0>\u05d5\u05d5 \u05f1>\u05d5\u05d9 \u05f2>\u05d9\u05d9',
    # The first only stretches a word.
    "Arabic": "\u0640> \u0649\u0654>\u0626 \u0673>\u0627\u065f",
    "Devanagari": "अा>आ उु>ऊ एॅ>ऍ एॆ>ऎ एे>ऐ अॉ>ऑ आॅ>ऑ अॊ>ऒ आॆ>ऒ अो>ओ आे>ओ अौ>औ आै>औ अॅ>ॲ",
    "Bengali": "অা>আ ঋৃ>ৠ ত্\u200d>ৎ",
    "Gurmukhi": "ਅਾ>ਆ ੲਿ>ਇ ੲੀ>ਈ ੳੁ>ਉ ੳੂ>ਊ ੲੇ>ਏ ਅੈ>ਐ ੳੋ>ਓ ਅੌ>ਔ",
    "Gujarati": "અા>આ અૅ>ઍ અે>એ અૈ>ઐ અૉ>ઑ અો>ઓ આૅ>ઓ અૌ>ઔ આૈ>ઔ",
    "Oriya": "ଅା>ଆ ଏୗ>ଐ ଓୗ>ଔ",
    "Tamil": "அூ>ஆ ஸ்ரீ>ஶ்ரீ",
    "Telugu": "ఒౕ>ఓ ఒౌ>ఔ \u0c3f\u0c55>\u0c40 \u0c46\u0c55>\u0c47 \u0c4a\u0c55>\u0c4b",
    "Kannada": "ಉಾ>ಊ ಒೌ>ಔ ಋಾ>ೠ",
    "Malayalam": "ഇൗ>ഈ ഉൗ>ഊ എെ>ഐ ഒാ>ഓ ഒൗ>ഔ ണ്\u200d>ൺ ന്\u200d>ൻ ര്\u200d>ർ ല്\u200d>ൽ ള്\u200d>ൾ",
    "Sinhala": "අා>ආ අැ>ඇ අෑ>ඈ උෟ>ඌ ඍෘ>ඎ ඏෟ>ඐ එ්>ඒ එෙ>ඓ ඔෟ>ඖ",
    "Thai": "\u0e4d\u0e32>\u0e33 เเ>แ",
    "Lao": "\u0ecd\u0eb2>\u0eb3 ເເ>ແ ໜ>ຫນ ໝ>ຫມ",
    "Khmer": "\u17a3>\u17a2 \u17a4>\u17a2\u17b6",
}
# At the edge of a word these are letters, accents or primes.
_SAME_INSIDE_WORDS = "ʼ>' ʻ>' ´>' `>' ′>'"
_WORD_MARKS = (
    HYPHENS_AND_APOSTROPHES,
    WordMarks(marks=".,:/\u066b\u066c", after=_DIGIT, before=_DIGIT),
    WordMarks(marks="%‰\u066a", after=_DIGIT, before=None, symbols=True),
    WordMarks(marks="%‰\u066a", after=None, before=_DIGIT, symbols=True),
    WordMarks(marks="&", after=r"\w", before=r"\w", symbols=True),
    WordMarks(marks="·", after=_LATIN, before=_LATIN),
    WordMarks(marks='"', after=_HEBREW, before=_HEBREW),
    WordMarks(marks="'", after=_HEBREW, before=None),
)

_LETTER_APOSTROPHES = "ʼ>' ʻ>'"
_GLOTTAL_FIRST = "haw sm smo to ton ty tah ha hau"
_GLOTTAL_LAST = "mt mlt nv nav quc cak kek mam yua tzo tzh"
_PERSIAN_DIGITS = " ".join(f"{chr(0x660 + digit)}>{chr(0x6F0 + digit)}" for digit in range(10))
_SAME_BY_LANGUAGE = {
    "ro ron mo mol": "ş>ș ţ>ț Ş>Ș Ţ>Ț",
    "tr tur az aze crh gag tk tuk ku kur kmr": "ș>ş Ș>Ş",
    "gag": "ț>ţ Ț>Ţ",
    "az aze": "ǝ>ə Ǝ>Ə",
    "kk kaz tt tat ba bak": "ə>ә Ə>Ә",
    "cv chv": "ă>ӑ ĕ>ӗ ç>ҫ ÿ>ӳ Ă>Ӑ Ĕ>Ӗ Ç>Ҫ Ÿ>Ӳ",
    "os oss": "æ>ӕ Æ>Ӕ",
    "ce che inh av ava kbd ady abq lez dar lbe tab": "і>ӏ І>Ӏ",
    # Dictionaries and Wikipedia mark the stress.
    "ru rus uk ukr be bel bg bul": "\u0301>",
    "hr hrv bs bos sr srp vi vie se sme": "ð>đ Ð>Đ",
    "is isl fo fao": "đ>ð Đ>Ð",
    "ee ewe": "ð>ɖ Ð>Ɖ",
    "ak aka tw twi ee ewe ln lin bm bam kab": "ε>ɛ",
    "kab": "γ>ɣ",
    "yo yor": "\u0329>\u0323",
    "mr mar": "र्\u200d>ऱ्",
    "ar ara": "\u06cc>\u064a \u06a9>\u0643",
    "fa fas prs ur urd ckb": f"\u064a>\u06cc \u0649>\u06cc \u0643>\u06a9 {_PERSIAN_DIGITS}",
    "ps pus": "\u0643>\u06a9",
    f"uk ukr be bel uz uzb {_GLOTTAL_FIRST} {_GLOTTAL_LAST}": _LETTER_APOSTROPHES,
}
_SAME_INSIDE_WORDS_BY_LANGUAGE = {
    "ca cat oc oci": "•>· ‧>· ∙>· ⋅>·",
    # An ending after an abbreviation or an ordinal, as in `Kft.-nek`.
    "hu hun": ".->-",
    "he heb yi yid": '”>"',
}
_ENDING_AFTER_COLON = WordMarks(marks=":", before=_NOT_DIGIT)
_COLON_LANGUAGES = "fi fin sv swe se sme smn sms smj sma fit fkv krl"
_WORD_MARKS_BY_LANGUAGE = {
    _COLON_LANGUAGES: (
        _ENDING_AFTER_COLON,
        # These stand apart from their number and take its ending: `5 %:n`.
        WordMarks(marks="%§", after=None, before=None, symbols=True),
    ),
    "hu hun": (WordMarks(marks="§", after=None, before=None, symbols=True),),
    "uz uzb": (WordMarks(marks="'", after="oOgG", before=None),),
    _GLOTTAL_FIRST: (WordMarks(marks="'", after=None, before="aeiouyāēīōūAEIOUYĀĒĪŌŪ"),),
    _GLOTTAL_LAST: (WordMarks(marks="'", after=_NOT_DIGIT, before=None),),
}


@cache
def rules_for(language: str) -> SpellingRules:
    """The rules of all scripts, and those of a language, given as `hu` or `hun` or left empty."""
    marks = list(_WORD_MARKS)
    for codes, own in _WORD_MARKS_BY_LANGUAGE.items():
        marks += own if language in codes.split() else ()
    if not language:
        marks.append(_ENDING_AFTER_COLON)  # As in Unicode's default word boundaries.
    return SpellingRules(
        compatible=_COMPATIBLE,
        same=_pairs(" ".join(_SAME_BY_SCRIPT.values()), _SAME_BY_LANGUAGE, language),
        same_inside_words=_pairs(_SAME_INSIDE_WORDS, _SAME_INSIDE_WORDS_BY_LANGUAGE, language),
        word_marks=tuple(marks),
    )


def _pairs(general: str, by_language: dict[str, str], language: str) -> dict[str, str]:
    own = [pairs for codes, pairs in by_language.items() if language in codes.split()]
    parted = (pair.partition(">") for pair in " ".join([general, *own]).split(" "))
    return {written: spelling for written, _, spelling in parted}
