"""`lm-builder segmenter eval`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from lm_builder.cli.options import JsonOption

if TYPE_CHECKING:
    from segmentation.gold.scores import GoldScores


def evaluate(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A segmenter or model folder.")],
    gold: Annotated[
        Path,
        typer.Argument(
            metavar="GOLD", help="Morphs in the NCHLT, SIGMORPHON or Morpho Challenge layout."
        ),
    ],
    as_json: JsonOption = False,
) -> None:
    """Score a segmenter against gold morphs."""
    from lm_builder.models.model import load_segmenter
    from segmentation.gold.scores import evaluate_segmenter

    scores = evaluate_segmenter(load_segmenter(folder).segmenter, gold)
    print(json.dumps(asdict(scores), ensure_ascii=False) if as_json else _report(scores))


def _report(scores: "GoldScores") -> str:
    sections: dict[str, dict[str, float | None]] = {
        f"{scores.words:,} distinct words in {scores.rows:,} rows": {
            "boundary precision": scores.boundary_precision,
            "boundary recall": scores.boundary_recall,
            "boundary F1": scores.boundary_f1,
            "morph F1": scores.morph_f1,
            "word accuracy": scores.word_accuracy,
            "label accuracy": scores.label_accuracy,
            "canonical accuracy": scores.canonical_accuracy,
        },
        "Published metrics (the first two ignore where a morph stands)": {
            "label-set F1": scores.label_set_f1,
            "membership F1": scores.membership_f1,
            "SIGMORPHON F1": scores.sigmorphon_f1,
        },
    }
    lines = []
    for title, measures in sections.items():
        lines.append(title)
        lines += [
            f"  {name:20}{value:8.2%}" for name, value in measures.items() if value is not None
        ]
    if scores.errors:
        lines.append("Commonest errors")
    for error in scores.errors:
        lines.append(
            f"  {error.count:5,} {error.kind:6} cut in {error.boundary:14} "
            f"as in {error.predicted} (gold: {error.gold})"
        )
    return "\n".join(lines)
