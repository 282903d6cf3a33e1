"""The three tokens that open every vocabulary."""

UNKNOWN, SENTENCE_START, SENTENCE_END = RESERVED = ("<unk>", "<s>", "</s>")
UNKNOWN_ID, SENTENCE_START_ID, SENTENCE_END_ID = range(3)
