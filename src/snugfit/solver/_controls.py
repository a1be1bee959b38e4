"""How long a search runs, and how its caller follows and stops it."""

import math
import os
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor, wait
from dataclasses import dataclass, field
from typing import TypedDict, TypeVar

from snugfit.errors import InputError
from snugfit.solver import _core
from snugfit.solver._problem import Plain
from snugfit.solver._validate import require_range

_Result = TypeVar("_Result")

_SECONDS_BETWEEN_REPORTS = 0.05
_MOST_THREADS = 1024


@dataclass(frozen=True, slots=True)
class Progress:
    """The sum of the pools in the best placement so far, and a bound on it."""

    size: int
    lower_bound: int


class Controls(TypedDict, total=False):
    """The keyword arguments that `solve` and `pack` share."""

    time_limit: float | None
    """Seconds for the call. Without it the work is counted, and the answer is always the same."""
    effort: float
    """Multiplies the counted work. One unit takes some hundredths of a second."""
    seed: int
    threads: int | None
    """All cores by default. Without a time limit, the number has no bearing on the answer."""
    progress: Callable[[Progress], bool | None] | None
    """Called many times a second. Returning True ends the search with its best so far."""
    stop_at_fit: bool
    """Whether any placement within the capacities will do."""


@dataclass(frozen=True)
class Search(Plain):
    """One search, under checked controls."""

    time_limit: float | None = None
    effort: float = 1
    seed: int = 0
    threads: int | None = None
    progress: Callable[[Progress], bool | None] | None = None
    stop_at_fit: bool = False
    started: float = field(init=False, default_factory=time.monotonic)

    def __post_init__(self) -> None:
        super().__post_init__()
        if self.time_limit is not None and not 0 <= self.time_limit < math.inf:
            raise InputError(f"The time limit is {self.time_limit}. Give zero or more seconds.")
        if not 0 <= self.effort < math.inf:
            raise InputError(f"The effort is {self.effort}. Give zero or more.")
        require_range("The search", "seed", self.seed, 0)
        if self.threads is not None:
            require_range("The search", "threads", self.threads, 1, _MOST_THREADS)

    def watch(self, search: Callable[[_core.SearchControls], _Result]) -> _Result:
        """Run the core on another thread, so that this one still hears signals."""
        seconds = self.time_limit
        if seconds is not None:
            # Checking the answer will take about as long as stating the problem did.
            seconds = max(0, seconds - 2 * (time.monotonic() - self.started))
        controls = _core.SearchControls(
            seconds, self.effort, self.seed, self.threads or _cores(), self.stop_at_fit
        )
        with ThreadPoolExecutor(max_workers=1) as executor:
            try:
                result = executor.submit(search, controls)
                while wait([result], _SECONDS_BETWEEN_REPORTS).not_done:
                    best = Progress(controls.size, controls.lower_bound)
                    if self.progress and best.size >= 0 and self.progress(best):
                        break
            finally:
                controls.stop()
        return result.result()


def _cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1
