"""A corpus's statistics as a page for the terminal."""

import textwrap
from collections.abc import Iterator
from typing import Any

_LISTED_CHARACTERS, _INVENTORY_CHARACTERS, _WIDTH = 15, 200, 96


def format_statistics(statistics: dict[str, Any]) -> str:
    """The result of `corpus_statistics`, to be read."""
    sections = (_size, _growth, _inventory, _duplicates, _normalization)
    return "\n".join("".join(f"{line}\n" for line in section(statistics)) for section in sections)


def _size(statistics: dict[str, Any]) -> Iterator[str]:
    words, once = statistics["words"], statistics["words_seen_once"]
    yield "Size, after normalising"
    yield _row(statistics["sentences"], f"sentences, on {statistics['lines']:,} lines")
    yield _row(words, f"words; the longest sentence has {statistics['longest_sentence']:,}")
    yield _row(statistics["word_types"], "word types")
    yield _row(once, f"seen once, so expect about {once / words:.1%} OOV words in more such text")


def _growth(statistics: dict[str, Any]) -> Iterator[str]:
    yield "Vocabulary growth"
    for point in statistics["vocabulary_growth"]:
        yield _row(point["word_types"], f"word types in the first {point['words']:,} words")


def _inventory(statistics: dict[str, Any]) -> Iterator[str]:
    characters = statistics["characters"]
    script = f"; the main script is {statistics['script']}" if statistics["script"] else ""
    yield f"Characters: {len(characters):,}{script}"
    usual = [entry["character"] for entry in characters if not (entry["rare"] or entry["foreign"])]
    listed = _visible(" ".join(sorted(usual[:_INVENTORY_CHARACTERS])))
    yield from textwrap.wrap(listed, _WIDTH, initial_indent="  ", subsequent_indent="  ")
    rare = [entry for entry in characters if entry["rare"] and not entry["foreign"]]
    foreign = [entry for entry in characters if entry["foreign"]]
    for title, entries in (("Rare characters", rare), ("Letters of other scripts", foreign)):
        yield f"\n{title}: {len(entries):,}"
        for entry in entries[:_LISTED_CHARACTERS]:
            yield f"{_character_row(entry)}, as in {_visible(entry['example']):.40}"
        if len(entries) > _LISTED_CHARACTERS:
            yield f"  and {len(entries) - _LISTED_CHARACTERS:,} more, which --json lists"


def _duplicates(statistics: dict[str, Any]) -> Iterator[str]:
    repeats = statistics["duplicates"]["sentences"]
    yield f"Duplicate sentences: {repeats:,} ({repeats / statistics['sentences']:.1%})"
    for entry in statistics["duplicates"]["commonest"]:
        yield _row(entry["count"], f"{_visible(entry['sentence']):.80}")


def _normalization(statistics: dict[str, Any]) -> Iterator[str]:
    changes = statistics["normalization"]
    changed = changes["changed_chunks"]
    yield f"Normalising changed {changed['any']:,} of {changes['chunks']:,} raw words"
    yield from (_row(changed[kind], kind) for kind in ("lowercased", "composed") if changed[kind])
    if changes["respelled_chunks"]:
        yield _row(changes["respelled_chunks"], "respelled, as from ’ to '")
    if changes["chunks_with_events"]:
        yield _row(changes["chunks_with_events"], "dropped: names of sounds, such as [noise]")
    for kind, count in changes["dropped"].items():
        if count:
            yield _row(count, f"dropped: {kind.replace('_', ' ')}")
    if changes["dropped_characters"]:
        yield "\nCommonest dropped characters"
        yield from map(_character_row, changes["dropped_characters"][:_LISTED_CHARACTERS])


def _row(count: int, label: str) -> str:
    return f"{count:>12,}  {label}"


def _character_row(entry: dict[str, Any]) -> str:
    shown = entry["character"] if entry["character"].isprintable() else " "
    return _row(entry["count"], f"{shown}  {entry['code']} {entry['name']}")


def _visible(text: str) -> str:
    """Control characters in a corpus must not steer the terminal."""
    return "".join(char if char.isprintable() else ascii(char)[1:-1] for char in text)
