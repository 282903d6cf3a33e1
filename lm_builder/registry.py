"""Every kind of language model, by the `type` that recipes use."""

from corpora.settings import Registry
from lm_builder.language_model import ModelSettings

MODELS = Registry[ModelSettings](
    "model",
    {
        "ngram": "lm_builder.ngram.settings:NgramSettings",
        "lstm": "lm_builder.neural.settings:LstmSettings",
        "transformer": "lm_builder.neural.settings:TransformerSettings",
        "interpolate": "lm_builder.neural.interpolate:InterpolateSettings",
        "augmented": "lm_builder.neural.augment:AugmentedSettings",
    },
)
