"""Running the compilers, the emulator and the programs that they build."""

import os
import shutil
import signal
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from pathlib import Path
from textwrap import shorten

from snugfit.errors import MissingToolError, SnugfitError

MOST_LINES_QUOTED = 12
MOST_CHARACTERS_QUOTED = 240
HUNG = "did not finish in time"


class BuildError(SnugfitError):
    """The compiler or the linker refused a program."""

    def __init__(self, message: str, output: str) -> None:
        super().__init__(message)
        self.output = output  # in full; the message quotes its start


@dataclass(frozen=True)
class Outcome:
    """How a process ended."""

    status: int | None  # None: stopped at its time limit; negative: killed by that signal
    output: str  # standard output and standard error together

    def explain(self) -> str:
        """Why it failed, completing "the program ...", and the start of what it said."""
        if self.status is None:
            cause = HUNG
        elif self.status < 0:
            cause = f"was killed ({signal.strsignal(-self.status)})"
        else:
            cause = f"ended with status {self.status}"
        quoted = "".join(f"\n  {line}" for line in self._lines[:MOST_LINES_QUOTED])
        return f"{cause}:{quoted}" if quoted else cause

    def gist(self) -> str:
        """Why it failed, in a line: the first that it said, other than its log."""
        said = (line for line in self._lines if not line.startswith(("INFO", "WARNING")))
        line = next(said, None) if self.status is not None else None
        return shorten(line or f"it {replace(self, output='').explain()}", MOST_CHARACTERS_QUOTED)

    @property
    def _lines(self) -> list[str]:
        return [_printable(line) for line in self.output.splitlines() if line.strip(" =")]


def _printable(line: str) -> str:
    return line if line.isprintable() else repr(line)


def require(tool: str, remedy: str) -> None:
    if shutil.which(tool) is None:
        raise MissingToolError(f"{tool!r} was not found; {remedy}")


def execute(
    command: Sequence[str | Path],
    folder: Path,
    *,
    timeout: float | None = None,
    environment: Mapping[str, str] | None = None,
    own_group: bool = False,
) -> Outcome:
    try:
        process = subprocess.run(
            command,
            cwd=folder,
            env={**os.environ, **(environment or {})},
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            timeout=timeout,
            process_group=0 if own_group else None,
        )
    except subprocess.TimeoutExpired as expired:
        return Outcome(None, (expired.output or b"").decode(errors="replace"))
    return Outcome(process.returncode, process.stdout.decode(errors="replace"))


def build_step(command: Sequence[str | Path], folder: Path) -> str:
    """Run a tool that must succeed, and return what it printed."""
    # A compiler's driver does not pass a signal on to its stages, so they are ended as a group.
    outcome = execute(command, folder, environment={"LC_ALL": "C"}, own_group=True)
    if outcome.status != 0:
        raise BuildError(f"{command[0]} {outcome.explain()}", outcome.output)
    return outcome.output
