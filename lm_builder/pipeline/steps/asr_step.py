"""The step that measures a model's word error rate."""

from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from corpora.support.files import read_json, write_json
from lm_builder.models.model import load_model
from lm_builder.pipeline.engine.step import Step
from lm_builder.pipeline.steps.model_steps import ModelStep
from lm_builder.recognition.asr import ALGORITHM_VERSION, AsrSettings, evaluate_asr


@dataclass(frozen=True, eq=False)
class AsrStep(Step):
    """Decodes emissions with a model."""

    model: ModelStep
    settings: AsrSettings
    kind = "asr"
    version = ALGORITHM_VERSION

    def inputs(self) -> Any:
        return self.settings

    def upstream(self) -> Sequence[Step]:
        return [self.model]

    def compute(self, folder: Path) -> None:
        model = load_model(self.model.model_folder)
        write_json(folder / "asr.json", evaluate_asr(model, self.settings))

    def summary(self) -> dict[str, Any]:
        """The word error rate, and how it was reached."""
        return dict(read_json(self.folder / "asr.json"))
