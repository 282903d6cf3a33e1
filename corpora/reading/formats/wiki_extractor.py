"""Wikipedia articles as WikiExtractor writes them: between `<doc>` tags, or as JSON Lines."""

import html
import re
from collections.abc import Iterable, Iterator
from itertools import chain

from corpora.reading.formats.json_lines import json_records
from corpora.reading.in_memory import Source
from corpora.support.errors import InputError

_match_opening = re.compile(r'<doc id="[^"]*+"[^\n]*? title="(.*)">').fullmatch
_is_json_article = re.compile(
    r'\{"id": ?"[0-9]+", ?(?:"revid": ?"[0-9]*", ?)?"url": ?"[^"]*\?curid=[0-9]+", ?"title":'
).match
_OLD_HEADING = "Section::::"


def is_wiki_extractor(lines: list[str]) -> bool:
    """Whether a file that starts with these lines, none of them blank, is its output."""
    return bool(_match_opening(lines[0]) or _is_json_article(lines[0]))


def wiki_paragraphs(lines: Iterable[tuple[int, str]], path: Source) -> Iterator[tuple[int, str]]:
    """The paragraphs of each article, without its title and with entities resolved."""
    filled = ((number, text) for number, line in lines if (text := line.lstrip("\ufeff").strip()))
    if not (first := next(filled, None)):
        return
    parse = _json_paragraphs if first[1].startswith("{") else _tagged_paragraphs
    for number, paragraph, title in parse(chain([first], filled), path):
        text = html.unescape(paragraph)
        if text != html.unescape(title) and not text.startswith(_OLD_HEADING):
            yield number, text


def _json_paragraphs(
    lines: Iterable[tuple[int, str]], path: Source
) -> Iterator[tuple[int, str, str]]:
    for number, text, article in json_records(lines, path, None):
        for paragraph in filter(None, map(str.strip, text.split("\n"))):
            yield number, paragraph, str(article.get("title"))


def _tagged_paragraphs(
    lines: Iterable[tuple[int, str]], path: Source
) -> Iterator[tuple[int, str, str]]:
    title = None
    for number, line in lines:
        if line.startswith("<doc ") and (opening := _match_opening(line)):
            title = opening[1]
        elif title is None:
            raise InputError(
                f'expected WikiExtractor\'s <doc id="..." title="...">, not {line!r:.60}',
                path,
                number,
            )
        elif line == "</doc>":
            title = None
        else:
            yield number, line, title
