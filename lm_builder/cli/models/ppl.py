"""`lm-builder ppl`"""

import json
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated, Any

import typer

from corpora.support.files import STANDARD_STREAM
from corpora.support.progress import log
from lm_builder.cli.options import (
    ColumnOption,
    EncodingOption,
    FormatOption,
    JsonOption,
    MarkerOption,
    MarkingOption,
    ModelArgument,
    SegmenterOption,
    TextArgument,
    marking_of,
    new_app,
)

if TYPE_CHECKING:
    from corpora.tokens import TokenText
    from lm_builder.evaluation.measures import SentenceScores

app = new_app()


@app.command(no_args_is_help=True)
def ppl(
    model: ModelArgument,
    text: TextArgument = STANDARD_STREAM,
    as_json: JsonOption = False,
    per_sentence: Annotated[
        bool, typer.Option("--per-sentence", help="Print one line for each sentence.")
    ] = False,
    marking: MarkingOption = None,
    marker: MarkerOption = None,
    segmenter: SegmenterOption = None,
    text_format: FormatOption = None,
    column: ColumnOption = None,
    encoding: EncodingOption = "utf-8",
) -> None:
    """Measure perplexity and OOV rate on a text."""
    from lm_builder.evaluation.measures import measures_of
    from lm_builder.models.model import load_model

    loaded = load_model(model, marking_of(marking, marker, model), segmenter)
    blocks = loaded.score_blocks(text, format=text_format, column=column, encoding=encoding)

    def scores() -> Iterator["SentenceScores"]:
        for sentences, of_sentences in blocks:
            if per_sentence:
                _print_sentences(sentences, of_sentences, as_json)
            yield of_sentences

    measures = measures_of(scores())
    if loaded.open_vocabulary is None and measures.oov_rate:
        log.warning(
            "A bare model has no spelling model, so each OOV word costs only its <unk>. This word "
            "perplexity is too low to compare with another model's; a model folder's is not."
        )
    if not per_sentence:
        figures = measures.as_dict()
        print(json.dumps(figures) if as_json else "\n".join(map(_line, figures.items())))


def _print_sentences(sentences: "TokenText", scores: "SentenceScores", as_json: bool) -> None:
    keys = ("log10_probability", "words", "oov_words", "text")
    columns = (scores.log10_probability, scores.words.astype(int), scores.oov_words.astype(int))
    for values in zip(
        *(column.tolist() for column in columns), map(" ".join, sentences), strict=True
    ):
        if as_json:
            print(json.dumps(dict(zip(keys, values, strict=True)), ensure_ascii=False))
        else:
            print("{:.6f}\t{}\t{}\t{}".format(*values))


def _line(measure: tuple[str, Any]) -> str:
    name, value = measure
    if not isinstance(value, str):
        value = f"{value:.3%}" if name == "oov_rate" else f"{round(value, 3):,}"
    return f"{name:<18} {value}"
