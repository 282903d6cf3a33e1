"""`lm-builder segmenter eval`"""

import json
from dataclasses import asdict
from pathlib import Path
from typing import Annotated

import typer

from lm_builder.cli.options import JsonOption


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
    print(json.dumps(asdict(scores), ensure_ascii=False) if as_json else scores)
