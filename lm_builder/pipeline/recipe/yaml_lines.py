"""Reading a recipe's YAML within limits, and remembering the line of each key."""

from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import yaml

from corpora.reading.lines import read_blocks
from corpora.support.errors import InputError

MAX_RECIPE_CHARACTERS = 200_000
MAX_RECIPE_VALUES = 50_000
MAX_RECIPE_DEPTH = 30


class _Loader(yaml.SafeLoader):
    """Only `true` and `false` are booleans, so `language: no` is Norwegian; dates are text."""


_Loader.add_constructor(
    "tag:yaml.org,2002:bool",
    lambda _, node: {"true": True, "false": False}.get(str(node.value).lower(), node.value),
)
_Loader.add_constructor("tag:yaml.org,2002:timestamp", lambda _, node: node.value)


@dataclass
class YamlDocument:
    """Parsed YAML, with the line on which each dotted key stands."""

    value: Any = None
    lines: dict[str, int] = field(default_factory=dict)

    def line_of(self, key: str) -> int | None:
        """The line of a dotted key, or of the nearest key above it."""
        while key and key not in self.lines:
            key = key.rpartition(".")[0]
        return self.lines.get(key)


def read_yaml(path: Path) -> YamlDocument:
    """Read a recipe file."""
    text = ""
    for block in read_blocks(path):
        text += block.text
        if len(text) > MAX_RECIPE_CHARACTERS:
            raise InputError(
                f"a recipe has at most {MAX_RECIPE_CHARACTERS:,} characters; if this is a text, "
                "use `lm-builder compare`",
                path,
            )
    return parse_yaml(text, path)


def parse_yaml(text: str, source: Path | str) -> YamlDocument:
    """Parse YAML. No tag runs code, and aliases cannot expand past the limits."""
    document = YamlDocument()
    try:
        loader = _Loader(text)
        root = loader.get_single_node()
        if root is not None:
            _check(root, source, document.lines)
            document.value = loader.construct_document(root)
    except yaml.MarkedYAMLError as error:
        raise InputError(
            f"not valid YAML: {error.problem}; check the indentation, and put quotes around "
            "values that start with a symbol",
            source,
            error.problem_mark.line + 1 if error.problem_mark else None,
        ) from error
    except RecursionError as error:
        raise _too_deep(source) from error
    except (yaml.YAMLError, ValueError, LookupError) as error:
        raise InputError(f"not valid YAML: {str(error).splitlines()[0]}", source) from error
    return document


def _check(root: yaml.Node, source: Path | str, lines: dict[str, int]) -> None:
    """Walk the document as its aliases expand it."""
    pending = [(root, "", 0)]
    for visited, (node, prefix, depth) in enumerate(pending):
        if depth > MAX_RECIPE_DEPTH:
            raise _too_deep(source)
        if max(visited, len(pending)) > MAX_RECIPE_VALUES:
            raise InputError(
                f"with its aliases expanded it has over {MAX_RECIPE_VALUES:,} values; "
                "write it out plainly",
                source,
            )
        if isinstance(node, yaml.MappingNode):
            entries = [(_name(key, source), key, value) for key, value in node.value]
        elif isinstance(node, yaml.SequenceNode):
            entries = [(str(place), item, item) for place, item in enumerate(node.value)]
        else:
            continue
        names = set()
        for name, key, value in entries:
            line = key.start_mark.line + 1
            if name in names:
                raise InputError(f"the key {name} stands twice; keep one", source, line)
            names.add(name)
            lines[prefix + name] = line
            pending.append((value, f"{prefix}{name}.", depth + 1))


def _name(key: yaml.Node, source: Path | str) -> str:
    if not isinstance(key, yaml.ScalarNode):
        raise InputError("a key must be a plain name", source, key.start_mark.line + 1)
    return str(key.value)[:80]


def _too_deep(source: Path | str) -> InputError:
    return InputError(f"nested over {MAX_RECIPE_DEPTH} levels deep; write it out plainly", source)
