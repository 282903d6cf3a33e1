"""Options that `export`, `decode`, `transcribe` and `rescore` share."""

from pathlib import Path
from typing import Annotated

import typer

TOKENS_HELP = "The CTC model's tokens.txt, vocab.json or tokenizer."
BlankOption = Annotated[
    str | None, typer.Option(help="The CTC blank, if it is not called <blk>, <blank> or <pad>.")
]
LexiconOption = Annotated[
    Path | None, typer.Option(help="Your own spellings: lines of a morph and its phones or tokens.")
]
DevReferenceOption = Annotated[
    Path | None, typer.Option(help="Tune the weights on these lines of an id and its words.")
]
LmWeightOption = Annotated[
    float | None, typer.Option(help="Multiplies the LM's cost; tuned on dev if not given.")
]
InsertionPenaltyOption = Annotated[
    float | None, typer.Option(help="The cost of each word in nats; tuned if not given.")
]
HotwordsOption = Annotated[
    Path | None,
    typer.Option(help="Words or phrases to expect, one a line; then a tab and a boost."),
]
LetterBonusOption = Annotated[
    float | None, typer.Option(help="Taken off the cost for each letter, in nats.")
]
SaveWeightsOption = Annotated[
    bool, typer.Option("--save-weights", help="Keep the weights in the model's folder.")
]
SecondPassOption = Annotated[
    Path | None, typer.Option(help="A neural model's folder, to choose among the best hypotheses.")
]
SecondPassWeightOption = Annotated[
    float | None, typer.Option(help="Its share of the LM cost, from 0 to 1; tuned if not given.")
]
