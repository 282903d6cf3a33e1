"""Error rates and their analysis as text and as JSON."""

from collections.abc import Collection, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

from rich.cells import cell_len

from corpora.support.errors import InputError
from lm_builder.evaluation.error_rates import Comparison, ErrorRates
from lm_builder.evaluation.errors.analysis import Confusion, ErrorAnalysis, Tally
from lm_builder.evaluation.errors.kinds import Pair

BREAKDOWNS = ("kind", "speaker", "utterance")
KIND_TITLES = {
    "wrong_ending": "right stem, wrong ending",
    "split": "one word split",
    "joined": "words joined",
    "substitution": "other substitution",
    "deletion": "other deletion",
    "insertion": "other insertion",
    "oov": "OOV word missed",
    "made_up": "made-up word",
}
_WRAP_AFTER = 80


@dataclass(frozen=True)
class Views:
    """What to show beside the totals."""

    by: Collection[str] = ()
    """Any of `kind`, `speaker` and `utterance`."""
    confusions: int = 0
    alignments: bool = False

    def __post_init__(self) -> None:
        for name in self.by:
            if name not in BREAKDOWNS:
                raise InputError(
                    f"cannot count by {name!r:.40}; choose from {', '.join(BREAKDOWNS)}"
                )


def rates_as_json(rates: ErrorRates, views: Views) -> dict[str, Any]:
    """The totals and the views, of the second system too."""
    content = rates.as_json() | _views_as_json(rates.analysis, views)
    if rates.against:
        content["against"] |= _views_as_json(rates.against.analysis, views)
    return content


def rates_as_text(rates: ErrorRates, views: Views) -> Iterator[str]:
    """The lines to print. The totals come last, where they stay in sight."""
    system, other = rates.analysis, rates.against.analysis if rates.against else None
    systems = [system, other] if other else [system]
    tables = {
        name: [_tallies(each, name) for each in systems] for name in views.by if name != "kind"
    }
    if views.alignments:
        for place, (name, tally) in enumerate(system.by_utterance().items()):
            yield f"{name}: errors {tally.errors:,}, words {tally.words:,}"
            for label, each in zip(("HYP", "AGAINST"), systems, strict=False):
                yield from _alignment_lines(each.alignment(place), label, 7 if other else 3)
            yield ""
    for name, tallies in tables.items():
        yield from _tally_table(name, *tallies)
    if "kind" in views.by:
        yield from _kind_table(systems)
    if views.confusions:
        rows = [
            [confusion_text(found), KIND_TITLES[found.kind], f"{found.times:,}"]
            for found in system.confusions(views.confusions)
        ]
        yield from _table([["reference → hypothesis", "kind", "times"], *rows], left=(0, 1))
    yield from total_lines(rates)


def total_lines(rates: ErrorRates) -> Iterator[str]:
    """The totals."""
    low, high = rates.wer_interval
    yield f"WER {rates.wer:.2%} (95% interval {low:.2%} to {high:.2%})"
    if rates.normalized_wer is not None:
        yield f"without case and punctuation, which only one side has: {rates.normalized_wer:.2%}"
    yield (
        f"errors {rates.errors:,}: substitutions {rates.substitutions:,}, "
        f"deletions {rates.deletions:,}, insertions {rates.insertions:,}"
    )
    missing = (
        f" ({rates.missing_utterances:,} with no hypothesis)" if rates.missing_utterances else ""
    )
    yield f"words {rates.words:,}, utterances {rates.utterances:,}{missing}"
    yield f"CER {rates.cer:.2%}"
    if rates.oracle_wer is not None:
        yield f"oracle WER {rates.oracle_wer:.2%}"
    if rates.oov_words is not None:
        yield f"OOV words recovered: {rates.oov_recovered:,} of {rates.oov_words:,}"
    if other := rates.against:
        yield f"against WER {other.wer:.2%}: {difference_text(other)}"
        verdict = "" if other.is_significant else "; these data cannot tell the systems apart"
        yield f"utterances with fewer errors {other.better:,}, with more {other.worse:,}{verdict}"


def difference_text(other: Comparison) -> str:
    """The first system's WER minus the second's, and how sure that is."""
    low, high = other.difference_interval
    p_value = "p < 0.001" if other.p_value < 0.001 else f"p = {other.p_value:.3f}"
    return (
        f"{100 * other.difference:+.2f} points "
        f"(95% interval {100 * low:+.2f} to {100 * high:+.2f}), {p_value}"
    )


def confusion_text(confusion: Confusion) -> str:
    """`házban → házba`."""
    return f"{confusion.reference or '*'} → {confusion.hypothesis or '*'}"


def percent(rate: float | None) -> str:
    """A rate, which an utterance with no words lacks."""
    return "-" if rate is None else f"{rate:.2%}"


def _tallies(system: ErrorAnalysis, by: str) -> dict[str, Tally]:
    if by == "speaker" and system.speakers is None:
        raise InputError("the references name no speakers; add --speakers with an utt2spk file")
    return system.by_speaker() if by == "speaker" else system.by_utterance()


def _views_as_json(system: ErrorAnalysis, views: Views) -> dict[str, Any]:
    content: dict[str, Any] = {}
    for name in views.by:
        if name == "kind":
            content["by_kind"] = {kind: found.errors for kind, found in system.by_kind().items()}
        else:
            content[f"by_{name}"] = {
                key: {"wer": tally.wer, "errors": tally.errors, **tally._asdict()}
                for key, tally in _tallies(system, name).items()
            }
    if views.confusions:
        content["confusions"] = [found._asdict() for found in system.confusions(views.confusions)]
    if views.alignments:
        content["alignments"] = dict(system.alignments())
    return content


def _alignment_lines(pairs: list[Pair], label: str, indent: int) -> Iterator[str]:
    """Reference over hypothesis, with a letter under each error, in lines of a readable width."""
    rows: list[list[str]] = [[], [], []]
    used = indent
    for place, (said, heard, kind) in enumerate(pairs):
        width = max(cell_len(said), cell_len(heard), 1)
        edit = "" if kind is None else "S" if said and heard else "D" if said else "I"
        for row, text in zip(rows, (said or "*" * width, heard or "*" * width, edit), strict=True):
            row.append(text + " " * (width - cell_len(text)))
        used += width + 1
        if used > _WRAP_AFTER or place == len(pairs) - 1:
            for name, row in zip(("REF", label, ""), rows, strict=True):
                if line := " ".join([name.ljust(indent), *row]).rstrip():
                    yield line
            rows, used = [[], [], []], indent


def _tally_table(
    title: str, tallies: dict[str, Tally], other: dict[str, Tally] | None = None
) -> Iterator[str]:
    rows = [[title, "words", "sub", "del", "ins", "WER", *(["against"] if other else [])]]
    for name, tally in tallies.items():
        rates = [tally.wer, other[name].wer] if other else [tally.wer]
        rows.append([name, *(f"{count:,}" for count in tally[:4]), *map(percent, rates)])
    return _table(rows)


def _kind_table(systems: list[ErrorAnalysis]) -> Iterator[str]:
    first, *others = (system.by_kind() for system in systems)
    rows = [["kind", "errors", "share", *["against"] * len(others), "commonest"]]
    for kind, (errors, examples) in first.items():
        rows.append(
            [
                KIND_TITLES[kind],
                f"{errors:,}",
                f"{errors / max(systems[0].total.errors, 1):.0%}",
                *(f"{other[kind].errors:,}" for other in others),
                ", ".join(map(confusion_text, examples[:2])),
            ]
        )
    return _table(rows, left=(0, len(rows[0]) - 1))


def _table(rows: Sequence[Sequence[str]], left: Collection[int] = (0,)) -> Iterator[str]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]
    for row in rows:
        gaps = [" " * (width - cell_len(cell)) for cell, width in zip(row, widths, strict=True)]
        cells = (c + gaps[n] if n in left else gaps[n] + c for n, c in enumerate(row))
        yield "  ".join(cells).rstrip()
    yield ""
