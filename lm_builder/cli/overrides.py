"""The settings that a command's `--set` options give."""

from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from corpora.normalize import Normalizer


def parse_overrides(assignments: list[str] | None) -> dict[str, Any]:
    """Nested settings from `KEY=VALUE` strings with dotted keys."""
    if not assignments:
        return {}
    from lm_builder.pipeline.recipe.overrides import parse_assignments, with_overrides

    return dict(with_overrides({}, parse_assignments(assignments)))


def normalizer_of(language: str | None, assignments: list[str] | None) -> "Normalizer":
    """The normalisation that `--language` and `--set` name."""
    from corpora.normalize import Normalizer
    from corpora.support.settings import parse_settings

    return parse_settings(Normalizer, {"language": language, **parse_overrides(assignments)})
