"""The three tokens that open every vocabulary, and those that are no words."""

import re

UNKNOWN, SENTENCE_START, SENTENCE_END = RESERVED = ("<unk>", "<s>", "</s>")
UNKNOWN_ID, SENTENCE_START_ID, SENTENCE_END_ID = range(3)

EVENT_NAME = r"([^\W\d_][^\s<>\[\].,;:!?]{1,30})"
_match_event = re.compile(rf"</?{EVENT_NAME}>|\[{EVENT_NAME}\]").fullmatch


def is_event(token: str) -> bool:
    """Whether a token names a sound that is no word, as `[noise]` and `<laugh>` do."""
    return bool(_match_event(token)) and token[1:-1].lower() != "unk"
