"""What every test may use.

- Fixture `corpus`: the folder of public models and traces, from `SNUGFIT_CORPUS` (default
  `../shared` from the repository's root). The test is skipped where it is absent. Never glob in it;
  `tests/support/corpus.py` finds the files that `make corpus` does not fetch.
- Fixture `command`: runs the command line in this process, in an empty folder.
- `@pytest.mark.needs_arm`: skipped without arm-none-eabi-gcc or qemu-system-arm, but failed
  under `CI=true`.
- `@pytest.mark.needs_core(name)`: the same for any core's toolchain and emulator.
- `@pytest.mark.needs_clang`, `needs_lld`, `needs_chromium`, `needs_arduino` and `needs_ninja`: the
  same for those programs.
- `@pytest.mark.needs_tflm`: skipped where the tflite-micro wheel is not installed.
- `@pytest.mark.slow`: left out of `make test`, and run by `make test-slow` and so by CI.
- `@pytest.mark.exhaustive`: runs only under `-m exhaustive`, or under `-m ""` with all the others.
- Whenever this process prepares a model, its graph is verified as read and after each pass.
- Hypothesis draws the same examples on every run, and has no deadline.

`tests/support` builds models (`tflite_builder`, `random_networks`), cuts them and runs them in
TFLite Micro (`reference`), and runs a generated library through its header (`firmware`), also
under any compiler and flags (`builds`).
"""

import os
import shutil
import sys
import tracemalloc
from importlib.util import find_spec

import pytest
from hypothesis import HealthCheck, settings

from snugfit.cli import main
from snugfit.errors import MissingToolError
from snugfit.ir.verifier import verify_graph
from snugfit.passes.manager import PassManager
from snugfit.verification.targets import target_named
from tests.support.corpus import require_corpus

TOOLS = {
    "needs_arduino": ("arduino-builder", "avr-gcc"),
    "needs_arm": ("arm-none-eabi-gcc", "qemu-system-arm"),
    "needs_chromium": ("chromium",),
    "needs_clang": ("clang",),
    "needs_lld": ("ld.lld",),
    "needs_ninja": ("ninja",),
}

settings.register_profile(
    "seeded", derandomize=True, deadline=None, suppress_health_check=[HealthCheck.too_slow]
)
settings.load_profile("seeded")


def pytest_configure(config):
    config.addinivalue_line("markers", "needs_arduino: builds sketches with arduino-builder")
    config.addinivalue_line("markers", "needs_arm: builds for a Cortex-M and runs in QEMU")
    config.addinivalue_line("markers", "needs_chromium: drives a page in a browser")
    config.addinivalue_line("markers", "needs_clang: builds with clang")
    config.addinivalue_line("markers", "needs_core(name): builds for that core and runs there")
    config.addinivalue_line("markers", "needs_lld: links with LLVM's linker")
    config.addinivalue_line("markers", "needs_ninja: builds with Ninja")
    config.addinivalue_line("markers", "needs_tflm: compares with TFLite Micro")
    config.addinivalue_line("markers", "slow: left to `make test-slow`")
    config.addinivalue_line("markers", "exhaustive: left to `make test-exhaustive`")


def pytest_runtest_setup(item):
    if item.get_closest_marker("needs_tflm") and not find_spec("tflite_micro"):
        pytest.skip("tflite-micro is not installed; its wheel is for Linux on x86-64 only")
    for marker in filter(item.get_closest_marker, TOOLS):
        if missing := " and ".join(tool for tool in TOOLS[marker] if not shutil.which(tool)):
            lacks(f"needs {missing}")
    for marker in item.iter_markers("needs_core"):
        try:
            target_named(*marker.args)
        except MissingToolError as error:
            lacks(str(error))


def lacks(reason):
    if os.environ.get("CI") == "true":
        pytest.fail(f"CI must have every tool: {reason}", pytrace=False)
    pytest.skip(reason)


class VerifyingPassManager(PassManager):
    def _ran(self, name):
        verify_graph(self.graph, after=name)
        super()._ran(name)


@pytest.fixture(scope="session", autouse=True)
def verified_passes():
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr("snugfit.preparation.PassManager", VerifyingPassManager)
        yield


@pytest.fixture(scope="session")
def corpus():
    return require_corpus()


@pytest.fixture
def command(tmp_path, monkeypatch, capsys):
    """Runs a command in `tmp_path`: its status and what it printed."""

    def command(*arguments):
        monkeypatch.setattr(sys, "argv", ["snugfit", *map(str, arguments)])
        try:
            status = main()
        except SystemExit as stop:
            status = stop.code
        return status or 0, capsys.readouterr()

    monkeypatch.chdir(tmp_path)
    return command


@pytest.fixture
def peak_memory():
    tracemalloc.start()
    yield lambda: tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
