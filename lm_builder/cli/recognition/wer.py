"""`lm-builder wer`."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Literal

import typer

from lm_builder.cli.options import (
    JsonOption,
    LanguageOption,
    MarkerOption,
    MarkingOption,
    marking_of,
    new_app,
)

if TYPE_CHECKING:
    from lm_builder.evaluation.error_rates import ErrorRates

app = new_app()


@app.command()
def wer(
    reference: Annotated[Path, typer.Argument(help="What was said.")],
    hypothesis: Annotated[Path, typer.Argument(help="What was recognised; - is standard input.")],
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    layout: Annotated[
        Literal["text", "kaldi", "nbest"] | None,
        typer.Option("--format", help="kaldi if the references start with ids, otherwise text."),
    ] = None,
    plain_reference: Annotated[
        bool, typer.Option("--plain-reference", help="Rejoin the hypotheses only.")
    ] = False,
    normalize: Annotated[
        bool, typer.Option("--normalize", help="Ignore case and punctuation; --language does too.")
    ] = False,
    language: LanguageOption = None,
    vocabulary: Annotated[
        list[Path] | None,
        typer.Option(help="A word list or text, to count OOV words recovered; may be repeated."),
    ] = None,
    against: Annotated[
        Path | None, typer.Option(help="A second system's hypotheses, for a paired bootstrap.")
    ] = None,
    as_json: JsonOption = False,
) -> None:
    """Word and character error rate, after rejoining if a marking is named."""
    from corpora.normalize import Normalizer
    from corpora.support.settings import parse_settings
    from lm_builder.evaluation.wer import word_error_rate

    rates = word_error_rate(
        reference,
        hypothesis,
        line_format=layout,
        marking=marking_of(marking, marker),
        plain_reference=plain_reference,
        normalizer=parse_settings(Normalizer, {"language": language})
        if normalize or language
        else None,
        vocabulary=vocabulary or (),
        against=against,
    )
    print(json.dumps(rates.as_json(), indent=1) if as_json else _described(rates))


def _described(rates: "ErrorRates") -> str:
    low, high = rates.wer_interval
    lines = [
        f"WER {rates.wer:.2%} (95% interval {low:.2%} to {high:.2%})",
        f"errors {rates.errors:,}: substitutions {rates.substitutions:,}, "
        f"deletions {rates.deletions:,}, insertions {rates.insertions:,}",
        f"words {rates.words:,}, utterances {rates.utterances:,}",
        f"CER {rates.cer:.2%}",
    ]
    if rates.oracle_wer is not None:
        lines.append(f"oracle WER {rates.oracle_wer:.2%}")
    if rates.oov_words is not None:
        lines.append(f"OOV words recovered: {rates.oov_recovered:,} of {rates.oov_words:,}")
    if other := rates.against:
        low, high = other.difference_interval
        lines.append(
            f"against WER {other.wer:.2%}: {100 * other.difference:+.2f} points "
            f"(95% interval {100 * low:+.2f} to {100 * high:+.2f}), p = {other.p_value:.3f}"
        )
    return "\n".join(lines)
