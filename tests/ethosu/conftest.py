import json
import sys
from functools import cache
from importlib.util import find_spec
from pathlib import Path
from subprocess import PIPE, CompletedProcess, Popen
from threading import Lock

import pytest

from snugfit.backends.ethosu import vela

EXECUTE, RUN = vela._execute, vela._run


@pytest.fixture(autouse=True, scope="module")
def _warm_vela():
    """A module's tests share one Vela, and all that it has compiled."""
    if not find_spec("ethosu"):
        pytest.skip("ethos-u-vela is not installed")
    command, lock = [sys.executable, Path(__file__).with_name("warm_vela.py")], Lock()

    def execute(folder, *arguments):
        with lock:
            print(json.dumps([str(folder), arguments]), file=server.stdin, flush=True)
            status = int(server.stdout.readline())
            return CompletedProcess(arguments, status, Path(folder, "log").read_text())

    with (
        Popen(command, stdin=PIPE, stdout=PIPE, text=True) as server,
        pytest.MonkeyPatch.context() as patch,
    ):
        patch.setattr(vela, "_execute", execute)
        patch.setattr(vela, "_run", cache(RUN.__wrapped__))
        yield


@pytest.fixture
def cold_vela(monkeypatch):
    """Once this is called, Vela starts as it does for users."""

    def cool():
        RUN.cache_clear()
        monkeypatch.setattr(vela, "_execute", EXECUTE)
        monkeypatch.setattr(vela, "_run", RUN)

    return cool
