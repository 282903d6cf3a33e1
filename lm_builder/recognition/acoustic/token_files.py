"""The files in which toolkits keep an acoustic model's tokens."""

import re
from pathlib import Path
from typing import Any

from corpora.reading.lines import read_lines, split_tokens
from corpora.support.errors import InputError
from corpora.support.files import open_input, read_json
from corpora.support.settings import nearest
from segmentation.units.marking import WORD_START

Numbered = list[tuple[int, str]]

SEPARATORS = (" ", "<space>", "|", WORD_START)
_FAIRSEQ_FIRST = ("<blk>", "<pad>", "</s>", "<unk>")
"""fairseq's dictionary leaves these out. It calls the first `<s>`, and uses it as the blank."""


def is_tokenizer(path: Path) -> bool:
    """Whether a file is a tokenizer's own, and so need not know of CTC's blank."""
    return path.suffix in (".model", ".vocab") or path.name.endswith("tokenizer.json")


def numbered_tokens(path: Path, language: str | None) -> Numbered:
    """Each token of a file with its id, in any order."""
    if path.suffix == ".model":
        return list(enumerate(_sentencepiece_pieces(path)))
    if path.suffix == ".vocab":
        return list(enumerate(text.split("\t")[0] for _, text in read_lines(path) if text))
    if ".json" in path.name.lower():
        return _json_tokens(path, language)
    numbered = _listed_tokens(path)
    numbers = [number for number, _ in numbered]
    if len(numbers) > 1 and numbers == sorted(numbers, reverse=True) and numbers[-1] > 0:
        # These are counts, not ids.
        return list(enumerate([*_FAIRSEQ_FIRST, *(symbol for _, symbol in numbered)]))
    return numbered


def json_numbered(stored: Any) -> Numbered | None:
    """The tokens of a list, or of a mapping from token to id."""
    if isinstance(stored, list) and all(isinstance(symbol, str) for symbol in stored):
        return list(enumerate(stored))
    if isinstance(stored, dict) and all(isinstance(number, int) for number in stored.values()):
        return [(number, str(symbol)) for symbol, number in stored.items()]
    return None


def _sentencepiece_pieces(path: Path) -> list[str]:
    from sentencepiece import SentencePieceProcessor

    with open_input(path) as stream:
        content = stream.read()
    try:
        processor = SentencePieceProcessor()
        processor.load_from_serialized_proto(content)
        return list(map(processor.id_to_piece, range(len(processor))))
    except (RuntimeError, UnicodeError) as error:
        raise InputError("not a whole SentencePiece model; fetch it again", path) from error


def _json_tokens(path: Path, language: str | None) -> Numbered:
    stored, added = read_json(path), None
    if isinstance(stored, dict) and isinstance(stored.get("model"), dict):
        stored, added = _tokenizer_vocabulary(stored)
    elif isinstance(stored, dict) and stored and all(isinstance(v, dict) for v in stored.values()):
        stored = _of_language(stored, language, path)
    elif path.name == "vocab.json" and path.with_name("added_tokens.json").is_file():
        added = read_json(path.with_name("added_tokens.json"))
    numbered = json_numbered(stored)
    if numbered is None:
        raise InputError('expected {"token": id, ...}, a list of tokens, or a tokenizer.json', path)
    taken = {number for number, _ in numbered}
    return numbered + [pair for pair in json_numbered(added) or () if pair[0] not in taken]


def _tokenizer_vocabulary(stored: dict[str, Any]) -> tuple[Any, Any]:
    """The tokens of a Hugging Face `tokenizer.json`, and those added to it."""
    try:
        vocabulary = stored["model"]["vocab"]
        if isinstance(vocabulary, list):
            vocabulary = [piece for piece, _score in vocabulary]
        return vocabulary, {
            token["content"]: token["id"] for token in stored.get("added_tokens", ())
        }
    except (KeyError, TypeError, ValueError):
        return None, None


def _of_language(stored: dict[str, Any], language: str | None, path: Path) -> Any:
    """MMS keeps one vocabulary for each language."""
    if language is None and len(stored) == 1:
        [language] = stored
    if language not in stored:
        hint = nearest(language, stored) if language else f"such as {next(iter(stored))!r:.40}"
        raise InputError(
            f"holds the tokens of several languages; name one with --tokens-language ({hint:.200})",
            path,
        )
    return stored[language]


def _listed_tokens(path: Path) -> Numbered:
    rows = [(line, text, split_tokens(text)) for line, text in read_lines(path)]
    filled = [row for row in rows if row[2]]
    if all(len(fields) == 1 for _, _, fields in filled):
        # A line of one space is the space token, unless the list has another separator.
        spaced = not any(fields[0] in SEPARATORS for _, _, fields in filled)
        listed = [
            fields[0] if fields else " "
            for _, text, fields in rows
            if fields or (spaced and text == " ")
        ]
        return list(enumerate(listed))
    numbered = []
    for line, text, fields in filled:
        if len(fields) == 1 and text.startswith(" "):
            fields = [" ", *fields]
        if len(fields) != 2 or not re.fullmatch(r"[0-9]{1,9}", fields[1]):
            raise InputError(
                f"expected a token and its id, such as `a 5`, not {text!r:.60}", path, line
            )
        numbered.append((int(fields[1]), fields[0]))
    return numbered
