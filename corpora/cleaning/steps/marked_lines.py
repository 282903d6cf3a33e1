"""Running a slow edit only where a quick search finds a sign that it is needed."""

import re
from collections.abc import Callable


def edit_marked_lines(text: str, sign: re.Pattern[str], edit: Callable[[str], str]) -> str:
    """The text with `edit` applied to each line in which `sign` matches."""
    parts, done = [], 0
    while done < len(text) and (found := sign.search(text, done)):
        start = max(done, text.rfind("\n", done, found.start()) + 1)
        end = text.find("\n", found.start()) + 1 or len(text)
        parts += [text[done:start], edit(text[start:end])]
        done = end
    return "".join([*parts, text[done:]])
