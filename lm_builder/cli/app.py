"""The `lm-builder` program: its table of commands, and how it ends on bad input."""

import atexit
import gc
import importlib
import os
import sys
from io import TextIOWrapper
from typing import Any, cast

import typer
from typer.core import TyperGroup

from corpora.support.errors import InputError, describe
from corpora.support.progress import show_messages
from lm_builder.cli.interrupt import stop_promptly_on_signals

_FOLDERS = {
    "pipeline": ("build", "run", "compare", "init", "recipes", "schema"),
    "text": ("inspect", "clean", "normalize"),
    "morphs": ("segmenter", "segment", "analyzer", "tagger"),
    "models": ("ngram", "adapt", "ppl", "generate"),
    "recognition": ("transcribe", "decode", "rescore", "wer", "export", "rejoin", "pronounce"),
}
COMMANDS = {
    name: f"{__package__}.{folder}.{name}" for folder, names in _FOLDERS.items() for name in names
}
"""The module of each command, which holds a Typer `app`."""


class _Commands(TyperGroup):
    """Imports only the command that runs."""

    def list_commands(self, ctx: Any) -> list[str]:
        return list(COMMANDS)

    def get_command(self, ctx: Any, cmd_name: str) -> Any:
        if cmd_name not in COMMANDS:
            return None
        command = typer.main.get_command(importlib.import_module(COMMANDS[cmd_name]).app)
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
    # Text is UTF-8 whatever the locale says.
    for stream in (sys.stdout, sys.stderr):
        cast(TextIOWrapper, stream).reconfigure(encoding="utf-8", errors="backslashreplace")
    stop_promptly_on_signals()
    # Word lists make millions of objects and no cycles; searching them is wasted time.
    gc.set_threshold(200_000)
    atexit.register(gc.freeze)
    # Otherwise NumPy's idle threads spin on every core for a while after it loads.
    os.environ.setdefault("OPENBLAS_THREAD_TIMEOUT", "16")
    try:
        app(prog_name="lm-builder")
    except (InputError, OSError, MemoryError) as error:
        print(f"error: {describe(error)}", file=sys.stderr)
        sys.exit(2)
