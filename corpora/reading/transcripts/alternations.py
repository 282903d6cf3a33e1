"""NIST's notation for a transcript with several right readings: `a { um / uh / @ } b`."""

from corpora.reading.transcripts.utterance import Origin, Utterance
from corpora.support.errors import InputError

OPEN, OR, CLOSE, NO_WORD = "{", "/", "}", "@"
MOST_READINGS = 4096


def with_first_reading(utterance: Utterance, origin: Origin) -> Utterance:
    """Set the alternations of an utterance aside, if it has any."""
    if OPEN not in utterance.text or OPEN not in utterance.text.split():
        return utterance
    alternated = utterance._replace(alternated=utterance.text)
    return alternated._replace(text=readings(alternated, origin, first_only=True)[0])


def alternation_of(texts: list[str]) -> str:
    """The notation for a choice among whole texts."""
    return " ".join([OPEN, f" {OR} ".join(text or NO_WORD for text in texts), CLOSE])


def readings(utterance: Utterance, origin: Origin, first_only: bool = False) -> list[str]:
    """Every text that an utterance allows."""
    if utterance.alternated is None:
        return [utterance.text]
    texts = [""]
    # For each open brace: the texts before it, and the choices that it has shown so far.
    unclosed: list[tuple[list[str], list[str]]] = []
    for token in utterance.alternated.split():
        if token == OPEN:
            unclosed.append((texts, []))
            texts = [""]
        elif unclosed and token == OR:
            unclosed[-1][1].extend(texts)
            texts = [""]
        elif unclosed and token == CLOSE:
            before, choices = unclosed.pop()
            choices = (choices + texts)[: 1 if first_only else None]
            if len(before) * len(choices) > MOST_READINGS:
                raise InputError(
                    f"its alternations allow more than {MOST_READINGS:,} readings; cut the "
                    "utterance into shorter ones",
                    origin,
                    utterance.line,
                )
            texts = [start + choice for start in before for choice in choices]
        elif not (unclosed and token == NO_WORD):
            texts = [f"{text} {token}" for text in texts]
    if unclosed:
        raise InputError("an alternation is not closed; write { a / b }", origin, utterance.line)
    return [text.lstrip() for text in texts]
