"""Builds runtime/trace_plugin.c for the QEMU that is installed."""

import shutil
import sys
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory

from snugfit.errors import SnugfitError
from snugfit.verification.targets import QEMU, RUNTIME, host
from snugfit.verification.tools import execute

# A QEMU loads plugins for a range of versions of its interface, and has no option that says which.
# It takes 1 before QEMU 9.0, 2 from then on, and 7 from 11.1.
API_VERSIONS = (1, 2, 7)
_SECONDS_TO_LOAD = 20


class TracingError(SnugfitError):
    """Why there are no cycles. A verification goes on without them."""


def plugin_image() -> bytes:
    """A shared library that QEMU is known to load. Raises `TracingError`."""
    built = _build(host().command, shutil.which(QEMU) or QEMU)
    if isinstance(built, str):
        raise TracingError(built)
    return built


@cache
def _build(compiler: tuple[str, ...], qemu: str) -> bytes | str:
    """The plugin, or why there is none."""
    if shutil.which(compiler[0]) is None:
        return f"{compiler[0]!r}, which builds the plugin for QEMU, was not found"
    # It calls functions of QEMU's, which Apple's linker must be told to leave undefined.
    flags = [
        "-O2",
        "-shared",
        "-fPIC",
        *["-Wl,-undefined,dynamic_lookup"] * (sys.platform == "darwin"),
    ]
    load = [qemu, "-machine", "none", "-display", "none", "-plugin", "./plugin.so"]
    refusals = []
    with TemporaryDirectory(prefix="snugfit-") as name:
        folder, source = Path(name), str(RUNTIME / "trace_plugin.c")
        for version in API_VERSIONS:
            command = [*compiler, *flags, f"-DAPI_VERSION={version}", source, "-o", "plugin.so"]
            if (built := execute(command, folder, own_group=True)).status != 0:
                return f"{compiler[0]} cannot build the plugin for QEMU: {built.gist()}"
            if (loaded := execute(load, folder, timeout=_SECONDS_TO_LOAD)).status == 0:
                return (folder / "plugin.so").read_bytes()
            refusals.append(loaded.gist())
    return f"this QEMU does not load the plugin that traces them: {refusals[0]}"
