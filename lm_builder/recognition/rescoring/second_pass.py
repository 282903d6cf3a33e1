"""A stronger model that has a say among the best hypotheses of a search."""

from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path

from corpora.support.errors import InputError
from corpora.support.files import digest_of
from lm_builder.models.folder import MODEL_FILE
from lm_builder.models.model import Model, load_model
from lm_builder.recognition.rescoring.text_costs import TextCosts
from lm_builder.recognition.saved_weights import saved_weights
from lm_builder.recognition.tuning import Weights

GivenModel = Model | Path | str
USUAL_SHARE = 0.7


class SecondPass:
    """Any model folder: its units and its marking need not be those of the search's model."""

    def __init__(self, model: GivenModel):
        self.model = model if isinstance(model, Model) else load_model(model)
        if not (self.model.path and self.model.open_vocabulary):
            raise InputError(
                "a second pass must cut and spell any word, as only a model folder can; give the "
                "folder of an `lstm`, `transformer`, `interpolate` or `ngram` model",
                self.model.path,
            )
        self.costs = TextCosts(self.model)
        self.name = f"second-pass-{digest_of(self.model.path / MODEL_FILE)[:16]}"
        """Weights are saved under it, since they suit no other model."""


def second_pass_of(model: "GivenModel | SecondPass | None") -> SecondPass | None:
    """The second pass that a caller asks for, if any."""
    return model if model is None or isinstance(model, SecondPass) else SecondPass(model)


def weights_name(acoustic: str, second_pass: SecondPass | None) -> str:
    """The name under which tuned weights are saved."""
    return f"{acoustic} {second_pass.name}" if second_pass else acoustic


def usual_weights(
    model: Model, acoustic: str, second_pass: SecondPass | None, default: Weights
) -> Weights:
    """Those saved for this second pass, or else for the search alone, or else the default."""
    alone = saved_weights(model, acoustic) or default
    if second_pass is None:
        return alone
    saved = saved_weights(model, weights_name(acoustic, second_pass))
    return saved or replace(alone, second_pass_weight=USUAL_SHARE)


def weights_to_fit(
    given: Mapping[str, float | None], second_pass: SecondPass | None
) -> dict[str, float | None]:
    """Each weight that plays a part, with its value if the caller has fixed it."""
    weights = dict.fromkeys(("lm_weight", "insertion_penalty", "letter_bonus")) | dict(given)
    share = weights.pop("second_pass_weight", None)
    if second_pass:
        return weights | {"second_pass_weight": share}
    if share is not None:
        raise InputError("--second-pass-weight needs a model to weigh; add --second-pass MODEL")
    return weights
