"""Removing what is written but not said: HTML, wiki markup, Markdown, addresses and citations.

Every pattern stops at the next opener of its kind, so unclosed markup costs linear time.
"""

import html
import re
from collections.abc import Callable
from typing import NamedTuple

import ftfy
from ftfy.chardata import UTF8_CLUES

from corpora.cleaning.causes import Cause, Tally, count_words
from corpora.cleaning.steps.marked_lines import edit_marked_lines

_HIDDEN = "script|style|head|nav|footer|aside|noscript|svg|pre|ref|math|gallery|select"
_INLINE = "a|abbr|b|big|cite|code|em|font|i|mark|nowiki|q|small|span|strong|sub|sup|time|u|wbr"
_DOMAINS = "com|org|net|edu|gov|info|eu|io|hu|fi|tr|ru|cz|ee|de|uk|za|рф"
_OPENER = re.compile(rf"<({_HIDDEN})[\s>]|<!--|\{{[{{|]", re.IGNORECASE)
_CLOSERS = {"<!--": "-->", "{{": "}}", "{|": "|}"}
_ENTITY = re.compile(r"&(?:amp;){0,3}#?\w{1,8};")
_DEEPEST_NESTING = 6
_GARBLED_SIGN = re.compile(
    "[{utf8_first_of_2}{utf8_first_of_3}{utf8_first_of_4}][{utf8_continuation}]"
    "(?:(?<=[{utf8_first_of_2}].)|[{utf8_continuation}]"
    "(?:(?<=[{utf8_first_of_3}]..)|[{utf8_continuation}]))".format_map(UTF8_CLUES)
)
"""What the bytes of one UTF-8 letter turn into. It starts with a set, so searching is quick."""


class _Rule(NamedTuple):
    signs: tuple[str, ...]
    """The text can match only if it holds one of these, which is far quicker to check."""
    pattern: str
    replacement: str = " "
    nests: bool = False


_MARKUP = (
    _Rule(("<!--",), r"<!--(?:[^<-]++|<(?!!--)|-(?!->))*+-->"),
    _Rule(("</",), rf"(?i)<({_HIDDEN})\b[^<>]*+(?<!/)>(?:[^<]++|<(?!/?\1\b))*+</\1\s*>"),
    _Rule(("<",), rf"(?i)</?(?:{_INLINE}|ref)\b[^<>]*+>", ""),
    _Rule(("<",), r"(?i)</?(?:h\d|p|li|t[dhr]|d[dt]|div|title|doc)\b[^<>]*+>", "\v"),
    _Rule(("<",), r"<(?!unk>|UNK>)[/!?]?[A-Za-z][\w:-]*+(?:\s*/?|\s[^<>]*+(?<=[\"'/?\w]))>"),
    _Rule(("{{",), r"\{\{(?:[^{}]++|\{(?!\{)|\}(?!\}))*+\}\}", "", nests=True),
    _Rule(("{|",), r"\{\|(?:[^{|]++|\{(?!\|)|\|(?!\}))*+\|\}", "\v", nests=True),
    _Rule(("{\\",), r"\{\\[^{}\n]*+\}", ""),
    _Rule(("```",), r"```(?:[^`]++|`(?!``))*+```", "\v"),
    _Rule(("[[",), r"\[\[(?![\w -]++:\S)(?:[^\[\]|\n]*+\|)?([^\[\]|\n]*+)\]\]", r"\1"),
    _Rule(("[[",), r"\[\[(?:[^\[\]\n]++|\[[^\[\]\n]*+\])*+\]\]"),
    _Rule(("![",), r"!\[[^\[\]\n]*+\]\([^()\n]*+\)"),
    _Rule(("](",), r"\[([^\[\]\n]*+)\]\([^()\s]++\)", r"\1"),
    _Rule(("[http",), r"\[https?://[^\s\[\]]++ ([^\[\]\n]++)\]", r"\1"),
    _Rule(("''", "**"), r"'{3,}|\*\*+|''(?=\w)|''(?<=\w'')", ""),
)
_ADDRESS_SIGN = re.compile(r"[.@:](?:(?<=@)|//|[a-zр]{2}(?<=\w...))")
_ADDRESSES = (
    _Rule(("://", "www."), r"(?<![\w.])(?:[a-z]{2,8}://|www\.)[^\s<>]*[^\s<>.,;:!?)\]”»\"]"),
    _Rule(("@",), r"(?<![\w.+-])(?:mailto:)?[\w.+-]*+@\w[\w-]*+(?:\.\w[\w-]*+)*+"),
    _Rule((".",), rf"(?<![\w.-])(?:[\w-]++\.)+(?:{_DOMAINS})\b(?:[/'’:-]\S*[\w/])?"),
)
_CITATIONS = (
    _Rule(("[",), r"\[(?!unk\]|UNK\])[^\[\]\n]{0,40}\]"),
    _Rule(tuple("¹²³⁴⁵⁶⁷⁸⁹"), r"[¹²³⁴-⁹](?<=[^\d\smм].)[⁰¹²³⁴-⁹]*+", ""),
    _Rule((")",), r"\n[ \t]*+\(? ?(?:\d{1,3}|[a-z]) ?\)", "\n"),
)
_HEADINGS = (_Rule(("\n=", "\n#"), r"\n(?:=={1,5}[^=\n]++=+|#{1,6} [^\n]*+)", "\n"),)


def ends_inside_markup(text: str) -> bool:
    """Whether the last script, comment, template or table of a text is still open."""
    if "<" not in text and "{" not in text:
        return False
    last = {found[0].lower(): found for found in _OPENER.finditer(text)}
    lowered = text.lower()
    closers = ((_CLOSERS.get(name) or f"</{name[1:-1]}", found) for name, found in last.items())
    return any(lowered.find(closer, found.end()) < 0 for closer, found in closers)


def strip_markup(text: str, tally: Tally) -> str:
    """The readable text of any number of lines. A vertical tab ends a paragraph."""
    text = _ENTITY.sub(lambda found: _repair(found[0], _unescape, tally), text)
    text = edit_marked_lines(text, _GARBLED_SIGN, lambda line: _repair(line, _fix_encoding, tally))
    return _apply(_MARKUP, text, Cause.MARKUP, tally)


def strip_unspoken(text: str, tally: Tally) -> str:
    """The text without addresses, citation marks and marked headings."""
    text = edit_marked_lines(
        text, _ADDRESS_SIGN, lambda line: _apply(_ADDRESSES, line, Cause.ADDRESS, tally)
    )
    text = _apply(_CITATIONS, "\n" + text, Cause.CITATION, tally)
    return _apply(_HEADINGS, text, Cause.BOILERPLATE, tally)[1:]


def _unescape(entity: str) -> str:
    unescaped = html.unescape(re.sub(r"^&(?:amp;)+(?=.)", "&", entity))
    return entity if unescaped.endswith(";") else unescaped


def _fix_encoding(line: str) -> str:
    """Mend the whole line or else each word, since ftfy mends a mixed line only in part."""
    whole = ftfy.fix_encoding(line, decode_inconsistent_utf8=False)
    return whole if whole != line else " ".join(map(ftfy.fix_encoding, line.split(" ")))


def _repair(text: str, repair: Callable[[str], str], tally: Tally) -> str:
    repaired = repair(text)
    if repaired != text:
        tally.count(Cause.ENCODING, text, repaired, len({*text.split()} - {*repaired.split()}))
    return repaired


def _apply(rules: tuple[_Rule, ...], text: str, cause: Cause, tally: Tally) -> str:
    def replace(found: re.Match[str]) -> str:
        kept = found.expand(rule.replacement) if "\\" in rule.replacement else rule.replacement
        tally.count(cause, found[0], kept, max(1, count_words(found[0]) - count_words(kept)))
        return kept

    for rule in rules:
        for _ in range(_DEEPEST_NESTING if rule.nests else 1):
            if any(sign in text for sign in rule.signs):
                text = re.sub(rule.pattern, replace, text)
    return text
