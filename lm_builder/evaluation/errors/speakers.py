"""Who spoke each utterance."""

import re
from collections.abc import Sequence

from corpora.reading.transcripts.reader import Source, read_transcripts
from corpora.reading.transcripts.utterance import Utterance
from corpora.support.errors import InputError

_BEFORE_HYPHEN, _BEFORE_UNDERSCORE = re.compile(r"([^-]+)-."), re.compile(r"([^_]+)_.")


def speakers_of(
    utterances: Sequence[Utterance], listed: Source | None, encoding: str
) -> list[str] | None:
    """From a list like Kaldi's `utt2spk`, from the references, or from how their ids start."""
    if listed is not None:
        table = read_transcripts(listed, "kaldi", encoding=encoding)
        speakers = {name: entry.text.strip() for name, entry in table.utterances.items()}
        for utterance in utterances:
            if not speakers.get(utterance.name):
                raise InputError(
                    f"has no speaker for {utterance.name!r:.60}; give a line of `UTTERANCE "
                    "SPEAKER` for each reference",
                    table.origin,
                )
        return [speakers[utterance.name] for utterance in utterances]
    if any(utterance.speaker for utterance in utterances):
        return [utterance.speaker or "unknown" for utterance in utterances]
    # By the custom of Kaldi and sclite, an id starts with its speaker.
    for pattern in (_BEFORE_HYPHEN, _BEFORE_UNDERSCORE):
        starts = [found[1] for entry in utterances if (found := pattern.match(entry.name))]
        if len(starts) == len(utterances) and len(set(starts)) > 1:
            return starts
    return None
