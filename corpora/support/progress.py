"""Messages and progress bars, on standard error."""

import logging
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from rich.progress import Progress, TaskID

log = logging.getLogger("lm_builder")
"""`info` tells what was done; `warning` tells what the user should know."""

_display: "Progress | None" = None
_shows_bars = False


@dataclass
class ProgressBar:
    """One bar. It does nothing unless the command line shows bars on a terminal."""

    _task: "TaskID | None"

    def advance(self, amount: float = 1, status: str | None = None) -> None:
        """Add finished work, and change the text beside the bar."""
        if _display is not None and self._task is not None:
            _display.advance(self._task, amount)
            if status is not None:
                _display.update(self._task, status=status)


@contextmanager
def progress(description: str, total: float | None = None) -> Iterator[ProgressBar]:
    """Show a bar while the block runs. Bars nest."""
    global _display
    if not _shows_bars:
        yield ProgressBar(None)
        return
    if _display is None:
        _display = _new_display()
        _display.start()
    display = _display
    task = display.add_task(description, total=total, status="")
    try:
        yield ProgressBar(task)
    finally:
        display.remove_task(task)
        if not display.tasks:
            display.stop()
            _display = None


def _new_display() -> "Progress":
    from rich.console import Console
    from rich.progress import BarColumn, Progress, TextColumn, TimeElapsedColumn

    return Progress(
        TextColumn("{task.description}", markup=False),
        BarColumn(),
        TimeElapsedColumn(),
        TextColumn("{task.fields[status]}", markup=False),
        console=Console(stderr=True),
        transient=True,
        redirect_stdout=False,
    )


class _StandardErrorHandler(logging.Handler):
    def emit(self, record: logging.LogRecord) -> None:
        # Looked up each time: a live bar swaps the stream to keep messages above it.
        print(record.getMessage(), file=sys.stderr, flush=True)


def show_messages(bars: bool = True) -> None:
    """Print messages, and on a terminal bars, on standard error, as the command line does."""
    global _shows_bars
    _shows_bars = bars and sys.stderr.isatty()
    log.handlers = [_StandardErrorHandler()]
    log.setLevel(logging.INFO)
    log.propagate = False
