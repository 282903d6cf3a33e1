"""Adding stems to a `.dix`, each by naming its lemma and its paradigm."""

import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple
from xml.sax.saxutils import escape, quoteattr

from corpora.reading.lines import read_lines
from corpora.support.errors import InputError
from corpora.support.files import write_text
from corpora.support.settings import nearest
from segmentation.analyzer.rules.dix import Dictionary
from segmentation.analyzer.rules.dix_compiler import compile_dix
from segmentation.analyzer.rules.forms import expand
from segmentation.analyzer.rules.grammar import Grammar


class Stem(NamedTuple):
    """A new entry of a dictionary."""

    lemma: str
    stem: str
    paradigm: str
    evidence: tuple[str, ...] = ()
    """The words of a corpus that bear it out."""


def dictionary_of(grammar: Grammar) -> Dictionary:
    """The paradigms that stems can be added to."""
    if grammar.dictionary is None:
        raise InputError(
            "only a .dix has paradigms for new stems; drop `stems`, `grow`", grammar.path
        )
    return grammar.dictionary


def read_stems(path: Path, grammar: Grammar) -> list[Stem]:
    """Read lines of a lemma and a paradigm. `#` begins a comment."""
    dictionary = dictionary_of(grammar)

    @cache
    def lemma_ending(paradigm: str) -> str:
        forms = expand(compile_dix(replace(dictionary, entries=[(paradigm,)])))
        return next((form.lemma for form in forms), "")

    stems = []
    for number, line in read_lines(path):
        cells = unicodedata.normalize("NFC", line).partition("#")[0].split()
        if not cells:
            continue
        lemma, paradigm = " ".join(cells[:-1]), cells[-1]
        if any(unicodedata.category(character) in ("Cc", "Cn") for character in lemma):
            raise InputError("the lemma holds a control character; remove it", path, number)
        if not lemma:
            raise InputError("expected a lemma and a paradigm; add what is missing", path, number)
        if paradigm not in dictionary.paradigms:
            remedy = nearest(paradigm, dictionary.paradigms)
            raise InputError(f"there is no paradigm {paradigm:.60}; {remedy:.300}", path, number)
        lemma, ending = grammar.native(lemma), lemma_ending(paradigm)
        if not lemma.endswith(ending):
            cause = f"the lemmas of {paradigm} end in {ending}, and {lemma:.60} does not"
            raise InputError(f"{cause}; name another paradigm", path, number)
        stems.append(Stem(lemma, lemma.removesuffix(ending), paradigm))
    return stems


def write_stems(path: Path, stems: Iterable[Stem]) -> None:
    """Write what `read_stems` reads, with the evidence as a comment."""
    rows = (
        [stem.lemma, stem.paradigm] + ["# " + " ".join(stem.evidence)] * bool(stem.evidence)
        for stem in stems
    )
    write_text(path, "".join("\t".join(row) + "\n" for row in rows))


def with_stems(grammar: Grammar, stems: Sequence[Stem]) -> Grammar:
    """The dictionary with one more section, which `lt-comp` accepts too."""
    if not stems:
        return grammar
    entries = "".join(
        f"    <e lm={quoteattr(stem.lemma)}><i>{escape(stem.stem).replace(' ', '<b/>')}</i>"
        f"<par n={quoteattr(stem.paradigm)}/></e>\n"
        for stem in stems
    )
    head, close, tail = grammar.text.rpartition("</dictionary")
    section = f'  <section id="added" type="standard">\n{entries}  </section>\n'
    return Grammar(head + section + close + tail, grammar.path)
