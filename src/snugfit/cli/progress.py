"""Shows on a terminal that long work is under way."""

import logging
import sys
import threading
from collections.abc import Iterator
from contextlib import contextmanager

_PATIENCE = 1.5  # seconds of silence before anything is shown


@contextmanager
def showing_progress() -> Iterator[None]:
    """A spinner, the time so far, and the last stage that the `snugfit` logger announced."""
    if not sys.stderr.isatty():
        yield
        return
    from rich.console import Console
    from rich.progress import Progress, SpinnerColumn, TextColumn, TimeElapsedColumn

    columns = SpinnerColumn(), TimeElapsedColumn(), TextColumn("{task.description}", markup=False)
    progress = Progress(
        *columns, console=Console(stderr=True), transient=True, redirect_stdout=False
    )
    task = progress.add_task("Working")

    class Describe(logging.Handler):
        def emit(self, record: logging.LogRecord) -> None:
            progress.update(task, description=record.getMessage())

    logger, handler = logging.getLogger("snugfit"), Describe()
    logger.setLevel(logging.INFO)
    logger.addHandler(handler)
    timer = threading.Timer(_PATIENCE, progress.start)
    timer.start()
    try:
        yield
    finally:
        timer.cancel()
        timer.join()
        if progress.live.is_started:
            progress.stop()
        logger.removeHandler(handler)
