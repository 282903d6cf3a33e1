"""Every kind of language model, by the `type` that recipes use."""

from corpora.support.settings import Registry
from lm_builder.models.language_model import ModelSettings

MODELS = Registry[ModelSettings](
    "model",
    {
        "ngram": "lm_builder.ngram.settings:NgramSettings",
        "lstm": "lm_builder.neural.settings:LstmSettings",
        "transformer": "lm_builder.neural.settings:TransformerSettings",
        "interpolate": "lm_builder.models.composites.interpolate:InterpolateSettings",
        "augmented": "lm_builder.models.composites.augment:AugmentedSettings",
    },
)
