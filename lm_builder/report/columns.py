"""The columns of the results, for the terminal, the page and `results.tsv`."""

from collections.abc import Callable
from dataclasses import dataclass
from operator import attrgetter
from typing import Any

from lm_builder.report.results import AcousticModel, Results, Row

ACOUSTIC_MODEL_ROW = "acoustic model alone"


@dataclass(frozen=True)
class Column:
    """A figure of each row."""

    title: str
    value: Callable[[Row], float | None]
    format: Callable[[float], str]
    in_terminal: bool = True
    acoustic_value: Callable[[AcousticModel], float | None] = lambda _: None

    def figure(self, row: Row | AcousticModel) -> float | None:
        """The figure of a row, or of the acoustic model alone."""
        return self.value(row) if isinstance(row, Row) else self.acoustic_value(row)

    def text(self, row: Row | AcousticModel) -> str:
        """The figure as people read it."""
        value = self.figure(row)
        return "" if value is None else self.format(value)


def rounded(value: float) -> str:
    """A perplexity, to a precision that its size deserves."""
    return f"{value:.1f}" if value < 100 else f"{value:,.0f}" if value < 1e9 else f"{value:.2e}"


def short(count: float) -> str:
    """`4.5M` for 4,513,000."""
    for size, suffix in ((1e9, "G"), (1e6, "M"), (1e3, "k")):
        if count >= size * 0.9995:
            return f"{count / size:.3g}{suffix}"
    return f"{count:g}"


def size_of(row: Row) -> int:
    """The n-grams and parameters of a model."""
    return (row.ngrams or 0) + (row.parameters or 0)


def _wer_column(title: str, field: str) -> Column:
    return Column(title, attrgetter(field), "{:.2%}".format, acoustic_value=attrgetter(field))


_COLUMNS = (
    _wer_column("dev WER", "dev_wer"),
    _wer_column("test WER", "wer"),
    Column("units", lambda row: row.units, "{:,}".format),
    Column("units a word", lambda row: row.test.units_per_word, "{:.2f}".format),
    Column("dev OOV", lambda row: row.dev.oov_rate, "{:.2%}".format),
    Column("test OOV", lambda row: row.test.oov_rate, "{:.2%}".format),
    Column("size", size_of, short),
    Column("LM file", lambda row: row.lm_bytes, lambda size: f"{short(size)}B"),
    Column("dev word ppl", lambda row: row.dev.word_perplexity, rounded),
    Column("test word ppl", lambda row: row.test.word_perplexity, rounded),
    Column("bits a char", lambda row: row.test.bits_per_char, "{:.3f}".format, in_terminal=False),
    Column("boundary F1", lambda row: row.boundary_f1, "{:.1%}".format),
    Column("seconds", lambda row: row.seconds, "{:.1f}".format, in_terminal=False),
)


def columns(results: Results) -> list[Column]:
    """The columns for which some row has a figure."""
    return [
        column for column in _COLUMNS if any(column.value(row) is not None for row in results.rows)
    ]


def table_rows(results: Results) -> list[tuple[str, Row | AcousticModel]]:
    """The rows by name, with the acoustic model alone above those that do not beat it."""
    ranked = results.ranked
    rows: list[tuple[str, Row | AcousticModel]] = [(row.name, row) for row in ranked]
    if alone := results.acoustic_model:
        better = sum(row.dev_wer is not None and row.dev_wer < alone.dev_wer for row in ranked)
        rows.insert(better, (ACOUSTIC_MODEL_ROW, alone))
    return rows


def as_tsv(results: Results) -> str:
    """One line for each row. It holds names and numbers only, so no cell can be a formula."""
    records = [_record(row) for row in results.rows]
    lines = [list(records[0]), *(list(record.values()) for record in records)]
    return "".join(
        "\t".join("" if cell is None else str(cell) for cell in line) + "\n" for line in lines
    )


def _record(row: Row) -> dict[str, Any]:
    segmenter, marking, model = row.name_parts
    plain = ("path", "units", "morphs", "ngrams", "parameters", "bytes", "seconds")
    return {
        "name": row.name,
        "segmenter": segmenter,
        "marking": marking,
        "model": model,
        **{key: getattr(row, key) for key in plain},
        **{
            f"{part}_{key}": value
            for part, measures in (("dev", row.dev), ("test", row.test))
            for key, value in measures.as_dict().items()
            if not isinstance(value, str)
        },
        "test_word_perplexity_low": row.word_perplexity_interval[0],
        "test_word_perplexity_high": row.word_perplexity_interval[1],
        **{key: getattr(row, key) for key in ("tied_with_best", "boundary_f1", "wer", "dev_wer")},
        **{key: (row.asr or {}).get(key) for key in ("greedy_wer", "dev_greedy_wer")},
        "lm_bytes": row.lm_bytes,
    }
