"""Options that `export`, `decode` and `rescore` share."""

from pathlib import Path
from typing import Annotated

import typer

TOKENS_HELP = "The CTC model's tokens.txt or vocab.json."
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
    float | None, typer.Option(help="Multiplies the LM's cost; 0.5 unless given or tuned.")
]
InsertionPenaltyOption = Annotated[
    float | None, typer.Option(help="The cost of each word in nats; 0 unless given or tuned.")
]
