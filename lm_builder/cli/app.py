"""The `lm-builder` program: its table of commands, and how it ends on bad input."""

import importlib
import sys
from typing import Any

import typer
from typer.core import TyperGroup

from corpora.errors import InputError
from corpora.progress import show_messages

COMMANDS = (
    "run", "compare", "init", "recipes", "schema", "inspect", "normalize", "segmenter", "segment",
    "rejoin", "ngram", "ppl", "generate", "export", "decode", "rescore", "wer", "analyzer",
    "tagger",
)  # fmt: skip
"""Each is a module of this package with a Typer `app`."""


class _Commands(TyperGroup):
    """Imports only the command that runs."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = typer.main.get_command(importlib.import_module(f"{__package__}.{cmd_name}").app)
        command.name = cmd_name
        return command


app = typer.Typer(
    cls=_Commands, no_args_is_help=True, rich_markup_mode=None, pretty_exceptions_enable=False
)


@app.callback()
def _start() -> None:
    """Build and compare subword language models for speech recognition."""
    show_messages()


def main() -> None:
    """Run the command line. Bad input ends with one message and status 2."""
    try:
        app(prog_name="lm-builder")
    except InputError as error:
        _fail(str(error))
    except MemoryError:
        _fail("out of memory; set --memory, or use a lower order or less text")
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error))


def _fail(message: str) -> None:
    print(f"error: {message}", file=sys.stderr)
    sys.exit(2)
