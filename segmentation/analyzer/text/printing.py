"""Analyses and scores as text."""

import json
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import lru_cache
from typing import Literal

from segmentation.analyzer import wx
from segmentation.analyzer.analysis import BOUNDARY, AnalysedSentence, Analysis
from segmentation.analyzer.text.forms import FormBlock

_REMEMBERED_WORDS = 1 << 17


class Printer:
    """Writes analyses as tab-separated rows, or as one JSON line for each sentence."""

    def __init__(self, script: Literal["kannada", "wx"] | None = None, as_json: bool = False):
        self._script, self._as_json = script, as_json
        self._line_end = b"]\n[" if as_json else b"\n"
        self._remembered_word = lru_cache(_REMEMBERED_WORDS)(self._word)

    def row(self, analysis: Analysis, columns: int = 4) -> str:
        """The first columns of: form, reading, the form with `^` at its cuts, and stage."""
        analysis = self._respell(analysis)
        cells = (analysis.form, analysis.reading, BOUNDARY.join(analysis.morphs), analysis.stage)
        return "\t".join(cells[:columns]) + "\n"

    def blocks(self, analysed: Iterable[tuple[FormBlock, list[list[Analysis]]]]) -> Iterator[bytes]:
        """What `Analyzer.analyze_blocks` gives, as `sentence` writes it."""
        printed = [self._line_end]
        for block, analyses in analysed:
            printed[block.first_new :] = map(self._word, block.new_forms, analyses)
            yield self._framed(b"".join([printed[form] for form in block.ids]))

    def sentence(self, sentence: AnalysedSentence) -> bytes:
        """A sentence's rows with an empty line after them, or its JSON line."""
        words = [self._remembered_word(form, tuple(analyses)) for form, analyses in sentence]
        return self._framed(b"".join([*words, self._line_end]))

    def _framed(self, lines: bytes) -> bytes:
        """In JSON, each word came with a comma, and each line end with the next line's bracket."""
        return b"[" + lines.replace(b", ]\n", b"]\n")[:-1] if self._as_json else lines

    def _word(self, form: str, analyses: Sequence[Analysis]) -> bytes:
        spelled = self._respell(Analysis(form, "")).form if self._script else form
        if self._as_json:
            described = [_described(self._respell(analysis)) for analysis in analyses]
            text = json.dumps({"form": spelled, "analyses": described}, ensure_ascii=False) + ", "
        elif analyses:
            text = "".join(map(self.row, analyses))
        else:
            text = f"{spelled}\t\t{spelled}\tunknown\n"
        return text.encode()

    def _respell(self, analysis: Analysis) -> Analysis:
        if self._script == "wx":
            return wx.analysis_in_wx(analysis)
        if self._script == "kannada" and wx.is_wx(analysis.form):
            return wx.analysis_in_kannada(analysis)
        return analysis


def _described(analysis: Analysis) -> dict[str, object]:
    names = ("reading", "lemma", "tags", "morphs", "stage", "weight")
    return {name: getattr(analysis, name) for name in names}


def score_table(scores: Mapping[str, Mapping[str, float]]) -> str:
    """A row for each measure and a column for each stage."""
    lines = [f"{'':16}" + "".join(f"{stage:>10}" for stage in scores)]
    for measure in scores["chain"]:
        values = [stage[measure] for stage in scores.values()]
        cells = (
            f"{value:>10,}" if isinstance(value, int) else f"{value:>10.4f}" for value in values
        )
        lines.append(f"{measure:16}" + "".join(cells))
    return "\n".join(lines) + "\n"
