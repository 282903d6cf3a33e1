"""The settings that a command's `--set` options give."""

from typing import Any


def parse_overrides(assignments: list[str] | None) -> dict[str, Any]:
    """Nested settings from `KEY=VALUE` strings with dotted keys."""
    if not assignments:
        return {}
    from lm_builder.pipeline.recipe.overrides import parse_assignments, with_overrides

    return dict(with_overrides({}, parse_assignments(assignments)))
