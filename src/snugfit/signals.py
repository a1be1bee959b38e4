"""The signals that ask a process to end."""

import signal
import sys
import threading
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager

_ENDING = [each for each in signal.Signals if each.name in ("SIGINT", "SIGTERM", "SIGHUP")]
_SECONDS_BETWEEN_WAKINGS = 0.25


@contextmanager
def handled_by(handler: Callable[[int], object]) -> Iterator[None]:
    """Those that are ignored, as under `nohup`, stay so. Only the main thread has handlers."""
    with ExitStack() as restore:
        for number in _ENDING if threading.current_thread() is threading.main_thread() else ():
            previous = signal.getsignal(number)
            if previous not in (None, signal.SIG_IGN):
                restore.callback(signal.signal, number, previous)
                signal.signal(number, lambda number, _: handler(number))
        yield


@contextmanager
def deferred() -> Iterator[None]:
    """They take effect after the block. A signal mask would only send them to another thread."""
    pending: list[int] = []
    try:
        with handled_by(pending.append):
            yield
    finally:
        for number in pending:
            signal.raise_signal(number)


@contextmanager
def heard_while_waiting() -> Iterator[None]:
    """Wakes the main thread now and then. A signal that reaches another thread does not, and its
    handler would wait for whatever the main one is waiting for."""
    with ExitStack() as restore:
        if sys.platform != "win32" and threading.current_thread() is threading.main_thread():
            previous = signal.signal(signal.SIGALRM, lambda *_: None)
            restore.callback(signal.signal, signal.SIGALRM, previous)
            restore.callback(signal.setitimer, signal.ITIMER_REAL, 0)
            signal.setitimer(signal.ITIMER_REAL, _SECONDS_BETWEEN_WAKINGS, _SECONDS_BETWEEN_WAKINGS)
        yield
