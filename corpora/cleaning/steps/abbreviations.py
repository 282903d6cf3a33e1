"""Writing abbreviations out: a few common ones for each language, and the user's own."""

import re
import unicodedata
from collections.abc import Mapping

from corpora.cleaning.causes import Cause, Tally
from corpora.cleaning.steps.marked_lines import edit_marked_lines
from corpora.reading.in_memory import Source
from corpora.reading.lines import read_lines
from corpora.support.errors import InputError

# Only those that are always read alike. A dot after the words means that it may end a sentence.
_COMMON = {
    "hu": "pl.=például|kb.=körülbelül|stb.=és a többi.|ill.=illetve|ún.=úgynevezett|dr.=doktor"
    "|prof.=professzor|id.=idősebb|ifj.=ifjabb|özv.=özvegy|Szt.=Szent|ld.=lásd|vö.=vesd össze"
    "|db=darab|i. e.=időszámításunk előtt|Kr. e.=Krisztus előtt|Kr. u.=Krisztus után|&=és"
    "|§=paragrafus|jan.=január|febr.=február|márc.=március|ápr.=április|jún.=június|júl.=július"
    "|aug.=augusztus|szept.=szeptember|okt.=október|nov.=november|dec.=december",
    "fi": "esim.=esimerkiksi|mm.=muun muassa|jne.=ja niin edelleen.|ym.=ynnä muuta.|n.=noin"
    "|yms.=ynnä muuta sellaista.|tms.=tai muuta sellaista.|ks.=katso|vrt.=vertaa|klo=kello"
    "|nro=numero|N:o=numero|n:o=numero|kpl=kappaletta|eKr.=ennen Kristusta.|&=ja|§=pykälä"
    "|jKr.=jälkeen Kristuksen.",
    "tr": "vb.=ve benzeri.|vs.=vesaire.|örn.=örneğin|bkz.=bakınız|Dr.=Doktor|Prof.=Profesör"
    "|Doç.=Doçent|Av.=Avukat|Sn.=Sayın|Hz.=Hazreti|yy.=yüzyıl|M.Ö.=milattan önce"
    "|MÖ=milattan önce|M.S.=milattan sonra|&=ve",
    "ru": "т. е.=то есть|т. к.=так как|и т. д.=и так далее.|и т. п.=и тому подобное."
    "|и др.=и другие.|напр.=например|в т. ч.=в том числе|н. э.=нашей эры.|№=номер|&=и",
    "en": "e.g.=for example|i.e.=that is|etc.=et cetera.|Mr.=Mister|Mrs.=Missus|Dr.=Doctor"
    "|Prof.=Professor|vs.=versus|approx.=approximately|&=and",
}


class Abbreviations:
    """Matches each as it is listed or with a capital, and with or without spaces after its dots."""

    def __init__(self, language: str, own: Mapping[str, str]):
        common = dict(pair.split("=") for pair in _COMMON.get(language, "").split("|") if pair)
        self._spoken: dict[str, str] = {}
        for listed in (common, own):
            for change in (_capitalized, str):
                for written, spoken in listed.items():
                    for form in (written, written.replace(". ", ".")):
                        self._spoken[change(form)] = change(spoken)
        choices = "|".join(map(re.escape, sorted(self._spoken, key=len, reverse=True)))
        self._pattern = re.compile(rf"(?<![\w.'’-])(?:{choices})(?![\w'’:-])(?=\s*(.?))")
        # A search is quick if it starts with a literal, so this one starts with the dot.
        dotted = {form[: form.index(".") + 1][-3:] for form in self._spoken if "." in form}
        signs = [rf"\.(?:{'|'.join(f'(?<={re.escape(end)})' for end in sorted(dotted))})"]
        signs += [re.escape(form) for form in self._spoken if "." not in form]
        self._sign = re.compile("|".join(signs))

    def expand(self, text: str, tally: Tally) -> str:
        """The text with its abbreviations in words."""
        if not self._spoken:
            return text
        return edit_marked_lines(text, self._sign, lambda line: self._expand_line(line, tally))

    def _expand_line(self, text: str, tally: Tally) -> str:
        def spoken(found: re.Match[str]) -> str:
            written, start = found[0], found.start()
            is_initial = len(written) == 2 and written.isupper() and not found[1].isdigit()
            is_unit = written == "mm." and text[max(start - 2, 0) : start].strip().isdigit()
            if is_initial or is_unit:
                return written
            words = self._spoken[written]
            tally.count(Cause.ABBREVIATION, written, words.removesuffix("."))
            return words.removesuffix(".") if found[1].islower() else words

        return self._pattern.sub(spoken, text)


def read_abbreviations(source: Source) -> dict[str, str]:
    """On each line an abbreviation, a tab, `=` or a space, and its words. `# ` starts a comment."""
    spoken = {}
    for number, line in read_lines(source):
        line = unicodedata.normalize("NFC", line).strip()
        if not line or line.startswith("# "):
            continue
        separator = next((mark for mark in "\t=" if mark in line), None)
        written, _, words = line.partition(separator or " ")
        written, words = written.strip(' "'), words.strip(' "')
        if (
            not (written and words)
            or "\t" in words
            or (not separator and re.search("[;,]", written))
        ):
            raise InputError(
                f"expected an abbreviation, a tab and its words, not {line!r:.60}", source, number
            )
        spoken[written] = " ".join(words.split())
    if len(spoken) > 1 and all(len(written) > len(words) for written, words in spoken.items()):
        raise InputError("the columns are swapped; put each abbreviation before its words", source)
    return spoken


def _capitalized(text: str) -> str:
    return text[:1].upper() + text[1:]
