"""Who spoke each utterance."""

import re
import sys
from collections.abc import Sequence

from corpora.reading.transcripts.reader import Source, read_transcripts
from corpora.support.errors import InputError

_BEFORE_HYPHEN, _BEFORE_UNDERSCORE = re.compile(r"([^-]+)-."), re.compile(r"([^_]+)_.")


def speakers_of(
    names: Sequence[str], stated: Sequence[str | None], listed: Source | None, encoding: str
) -> list[str] | None:
    """From a list like Kaldi's `utt2spk`, as the references state, or from how their ids start."""
    if listed is not None:
        table = read_transcripts(listed, "kaldi", encoding=encoding)
        speakers = {entry.name: sys.intern(entry.text.strip()) for entry in table.entries}
        for name in names:
            if not speakers.get(name):
                raise InputError(
                    f"has no speaker for {name!r:.60}; give a line of `UTTERANCE SPEAKER` for "
                    "each reference",
                    table.origin,
                )
        return [speakers[name] for name in names]
    if any(stated):
        return [speaker or "unknown" for speaker in stated]
    # By the custom of Kaldi and sclite, an id starts with its speaker.
    for pattern in (_BEFORE_HYPHEN, _BEFORE_UNDERSCORE):
        starts = [sys.intern(found[1]) for found in map(pattern.match, names) if found]
        if len(starts) == len(names) and len(set(starts)) > 1:
            return starts
    return None
