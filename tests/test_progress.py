"""Long work shows on a terminal, and nowhere else."""

import io
import logging
import sys
import threading

import pytest

from snugfit.cli import progress


class Terminal(io.StringIO):
    def __init__(self):
        super().__init__()
        self.drawn = threading.Event()

    def isatty(self):
        return True

    def write(self, text):
        self.drawn.set()
        return super().write(text)


@pytest.fixture(autouse=True)
def capable_terminal(monkeypatch):
    monkeypatch.setenv("TERM", "xterm")
    for name in ("TTY_COMPATIBLE", "TTY_INTERACTIVE", "FORCE_COLOR"):
        monkeypatch.delenv(name, raising=False)


def work(monkeypatch, stream, patience, until=lambda: True):
    monkeypatch.setattr(sys, "stderr", stream)
    monkeypatch.setattr(progress, "_PATIENCE", patience)
    with progress.showing_progress():
        logging.getLogger("snugfit.api").info("Placing [bold]")
        assert until()
    assert not logging.getLogger("snugfit").handlers
    return stream.getvalue()


def test_long_work_shows_its_stage_as_text(monkeypatch):
    terminal = Terminal()
    assert "Placing [bold]" in work(monkeypatch, terminal, 0, lambda: terminal.drawn.wait(60))


def test_short_work_shows_nothing(monkeypatch):
    assert not work(monkeypatch, Terminal(), 3600)


def test_a_pipe_gets_nothing(monkeypatch):
    assert not work(monkeypatch, io.StringIO(), 0)
