"""Telling sentences in another language, with CLD2."""

import pycld2

_OLD_CODES = {"he": "iw", "jv": "jw", "nb": "no", "fil": "tl"}
_RELATIVES = [
    set(group.split())
    for group in (
        "zu xh ss nr", "st tn nso", "rw rn", "bs hr sr sl", "id ms jw su", "no nn da", "cs sk",
        "es gl ca", "pt gl", "hi mr ne bh sa", "tr az", "af nl", "en sco", "bg mk", "tt ba",
        "ru be uk bg mk sr", "zh zh-Hant",
    )
]  # fmt: skip
"""CLD2 confuses short sentences within each group."""
_KNOWN = {code for name, code in pycld2.LANGUAGES if name in pycld2.DETECTED_LANGUAGES}
_FEWEST_BYTES, _FEWEST_ENGLISH_BYTES = 45, 30
"""CLD2 takes shorter sentences for all kinds of languages, but seldom for English."""
_OWN_PERCENT = 20
"""A sentence with this much in its own language only quotes another."""


class LanguageFilter:
    """Passes all but sentences that are surely in another language."""

    def __init__(self, language: str):
        self._code = _OLD_CODES.get(language, language)
        self._own = {self._code}.union(*(group for group in _RELATIVES if self._code in group))

    @property
    def knows_language(self) -> bool:
        """If not, the language itself would be taken for another, so everything passes."""
        return self._code in _KNOWN

    def is_foreign(self, sentence: str) -> bool:
        """Whether to drop a sentence."""
        if not self.knows_language or len(sentence) < _FEWEST_ENGLISH_BYTES:
            return False
        try:
            reliable, size, found = pycld2.detect(
                sentence, isPlainText=True, hintLanguage=self._code
            )
        except pycld2.error:
            return False  # It refuses control characters.
        likeliest = found[0][1]
        if not reliable or likeliest in self._own:
            return False
        if size < (_FEWEST_ENGLISH_BYTES if likeliest == "en" else _FEWEST_BYTES):
            return False
        return sum(percent for _, code, percent, _ in found if code in self._own) < _OWN_PERCENT
