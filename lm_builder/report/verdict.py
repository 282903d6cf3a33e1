"""The choice of the best model in words, for the terminal and the page."""

from pathlib import Path

from lm_builder.evaluation.best_model import MAX_OOV_RATE
from lm_builder.report.columns import size_of
from lm_builder.report.results import Results, Row

_CAP = f"at most {MAX_OOV_RATE:.0%} OOV words on dev"


def acoustic_model_wins(results: Results) -> str | None:
    """What must be said first if no row helps the recognizer."""
    alone = results.acoustic_model
    if alone is None or alone.beaten:
        return None
    return f"No row beats the acoustic model alone, whose WER on dev is {alone.dev_wer:.2%}."


def reason_for_best(results: Results) -> str:
    """Why the best row was taken."""
    best = results.best_row
    lowest = {
        "wer": "the lowest WER on dev",
        "word_perplexity": f"the lowest word perplexity of the rows with {_CAP}",
        "oov_rate": "the lowest word perplexity of the rows with the fewest OOV words on dev",
    }[results.chosen_by]
    caveat = f"No row has {_CAP}. " if results.chosen_by == "oov_rate" else ""

    def cost(row: Row) -> float:
        return row.dev.word_perplexity if row.dev_wer is None else row.dev_wer

    leader = min([best, *(row for row in results.rows if row.tied_with_best)], key=cost)
    if leader is best:
        return f"{caveat}{best.name} has {lowest}."
    merit = "it is smaller" if size_of(best) < size_of(leader) else "stock decoders load it"
    return (
        f"{caveat}Dev cannot tell {best.name} from {leader.name}, which has {lowest}, and {merit}."
    )


def where_the_best_is(results: Results, out: Path) -> str:
    """The last line of a run."""
    title = "Best model"
    if acoustic_model_wins(results):
        title = "No row beats the acoustic model alone. The best of the rows"
    return f"{title}: {out / results.best_row.path}"
