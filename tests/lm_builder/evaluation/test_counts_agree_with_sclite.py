import random
import re
import shutil
import subprocess

import pytest

from corpora.support.errors import InputError
from lm_builder.evaluation import alignment
from lm_builder.evaluation.alignment import align, sclite_cost
from lm_builder.evaluation.error_rates import word_errors
from lm_builder.evaluation.wer import word_error_rate

WORDS = ["ház", "házban", "ban", "a", "kert"]


@pytest.fixture
def sclite(write):
    """The edits of each utterance, by id, as NIST's tool finds them."""
    program = shutil.which("sctk") or pytest.skip("SCTK is not installed")

    def run(reference, hypothesis, formats=("trn", "trn")):
        said, heard = (
            write("ref", "\n".join(reference) + "\n"),
            write("hyp", "\n".join(hypothesis) + "\n"),
        )
        files = ["-r", said, formats[0], "-h", heard, formats[1]]
        options = ["-i", "spu_id", "-e", "utf-8", "-o", "sgml", "stdout"]
        output = subprocess.check_output([program, "sclite", *files, *options], encoding="utf-8")
        paths = re.findall(r'<PATH id="\((.*?)\)"[^\n]*\n(.*?)</PATH>', output, re.S)
        edits = {name: "".join(re.findall(r"(?:^|:)([CSID]),", body)) for name, body in paths}
        return edits, word_error_rate(said, heard)

    return run


def garbled(words, dice, share):
    heard = []
    for word in words:
        heard += dice.choices(WORDS, k=dice.randint(0, 2)) if dice.random() < share else [word]
    return heard


def trn(texts):
    return [f"{' '.join(words)} (s{number % 7}-{number:04})" for number, words in enumerate(texts)]


def test_alignments_and_counts_are_those_of_sclite(sclite):
    dice = random.Random(0)
    lengths = [dice.randint(0, 14) for _ in range(1500)] + [60, 200, 1100]
    said = [dice.choices(WORDS, k=length) for length in lengths]
    heard = [garbled(words, dice, dice.choice([0.1, 0.5, 1])) for words in said]
    expected, rates = sclite(trn(said), trn(heard))
    system = rates.analysis
    assert dict(zip(system.names, system.edits, strict=True)) == expected
    every = "".join(expected.values())
    assert [rates.substitutions, rates.deletions, rates.insertions] == list(map(every.count, "SDI"))
    own = "".join(edits for name, edits in expected.items() if name.startswith("s3-"))
    assert system.by_speaker()["s3"][1:4] == tuple(map(own.count, "SDI"))
    # A batch of a few takes another way than one of many, and the analysis keeps the counts.
    assert align(said[:40], heard[:40]) == system.edits[:40]
    for place, errors in enumerate(word_errors(said, heard)):
        pairs = system.alignment(place)
        assert [pair.reference for pair in pairs if pair.reference] == said[place]
        assert [pair.hypothesis for pair in pairs if pair.hypothesis] == heard[place]
        assert sum(pair.kind is not None for pair in pairs) == errors
    assert sum(found.errors for found in system.by_kind().values()) == rates.errors


def test_a_ctm_is_cut_into_the_segments_of_an_stm_as_sclite_cuts_it(sclite):
    dice, stm, ctm = random.Random(1), [], []
    for channel in ("r1 A", "r1 B", "r2 A"):
        for start in range(1, 200, 5):
            words = " ".join(dice.choices(WORDS, k=dice.randint(0, 4)))
            text = "IGNORE_TIME_SEGMENT_IN_SCORING" if dice.random() < 0.1 else words
            stm.append(f"{channel} anna {start}.0 {start + dice.randint(1, 5)}.0 <O> {text}")
        starts = sorted(dice.sample(range(420), 130))
        ctm += [f"{channel} {start / 2} 0.3 {dice.choice(WORDS)}" for start in starts]
    expected, rates = sclite(stm, ctm, ("stm", "ctm"))
    assert rates.analysis.edits == list(expected.values())


def test_alternations_cost_what_they_cost_in_sclite(sclite):
    dice, tokens = random.Random(2), [*WORDS, "{ a / @ }", "{ házban / ház ban }"]
    said = [["a", *dice.choices(tokens, k=5)] for _ in range(200)]
    expected, rates = sclite(trn(said), trn(dice.choices(WORDS, k=5) for _ in said))
    found = dict(zip(rates.analysis.names, map(sclite_cost, rates.analysis.edits), strict=True))
    assert found == {name: sclite_cost(edits) for name, edits in expected.items()}


@pytest.mark.parametrize("words", [300, 3000])
def test_an_utterance_past_the_limit_is_refused(words, monkeypatch):
    monkeypatch.setattr(alignment, "MAX_CELLS", 10_000)
    with pytest.raises(InputError, match="cut it into segments"):
        align([["a"] * words], [["b"] * words])
