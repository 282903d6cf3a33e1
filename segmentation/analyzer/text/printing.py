"""Analyses and scores as text."""

import json
from collections.abc import Mapping
from typing import Literal

from segmentation.analyzer import wx
from segmentation.analyzer.analysis import BOUNDARY, AnalysedSentence, Analysis


class Printer:
    """Writes analyses as tab-separated rows, or as one JSON line for each sentence."""

    def __init__(self, script: Literal["kannada", "wx"] | None = None, as_json: bool = False):
        self._script, self._as_json = script, as_json
        self._printed: dict[tuple[str, tuple[Analysis, ...]], str] = {}

    def row(self, analysis: Analysis, columns: int = 4) -> str:
        """The first columns of: form, reading, the form with `^` at its cuts, and stage."""
        analysis = self._respell(analysis)
        cells = (analysis.form, analysis.reading, BOUNDARY.join(analysis.morphs), analysis.stage)
        return "\t".join(cells[:columns]) + "\n"

    def sentence(self, sentence: AnalysedSentence) -> str:
        """A sentence's rows with an empty line after them, or its JSON line."""
        words = [self._word(form, tuple(analyses)) for form, analyses in sentence]
        return f"[{', '.join(words)}]\n" if self._as_json else "".join(words) + "\n"

    def _word(self, form: str, analyses: tuple[Analysis, ...]) -> str:
        if (form, analyses) not in self._printed:
            spelled = self._respell(Analysis(form, "")).form
            if self._as_json:
                described = [_described(self._respell(analysis)) for analysis in analyses]
                text = json.dumps({"form": spelled, "analyses": described}, ensure_ascii=False)
            else:
                text = "".join(map(self.row, analyses)) or f"{spelled}\t\t{spelled}\tunknown\n"
            self._printed[form, analyses] = text
        return self._printed[form, analyses]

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
