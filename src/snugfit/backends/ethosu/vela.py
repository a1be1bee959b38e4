"""Runs Arm's compiler, Vela.

It runs as a process of its own, because its command line is its only stable interface, and because
it prints freely and may abort.
"""

import re
import subprocess
import sys
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import lru_cache
from importlib.util import find_spec
from pathlib import Path
from tempfile import TemporaryDirectory

from snugfit.backends.ethosu.hardware import Memories, product_of
from snugfit.errors import MissingToolError
from snugfit.frontends.tflite.reader import Node, Origin, Reader
from snugfit.frontends.tflite.writer import excerpt
from snugfit.ir.tensor import Tensor

_MOST_MEMORY = 1 << 30  # that Vela is offered; a U55's addresses have 32 bits
_WARNING = re.compile(r"ofm: '(\w+)'\s+Reason: (.*)")


class VelaError(Exception):
    """Vela failed. The message is the last thing that it said."""


@dataclass(frozen=True)
class VelaResult:
    nodes: tuple[Node, ...]  # of the model that Vela wrote
    tensors: Mapping[str, Tensor]  # ours, by their names in that model
    reasons: Mapping[str, str]  # why an operator stays on the CPU, by its output's name


@dataclass(frozen=True)
class Vela:
    kind: str
    memories: Memories
    saves_ram: bool

    def compile(
        self,
        origins: Sequence[Origin],
        inputs: Sequence[Tensor],
        outputs: Sequence[Tensor],
        separate_regions: bool = False,
    ) -> VelaResult:
        # A model's own names need not be unique, or harmless.
        used = (t for origin in origins for t in (*origin.inputs, *origin.outputs) if t)
        names = {tensor: f"tensor_{n}" for n, tensor in enumerate(dict.fromkeys(used))}
        flags = self._flags()
        if separate_regions:
            flags += ("--separate-io-regions", "--cop-format=COP2")
        content, log = _run(excerpt(origins, inputs, outputs, names), flags)
        tensors = {name: tensor for tensor, name in names.items()}

        def original(name: re.Match[str]) -> str:
            return repr(tensors[name[0]].name) if name[0] in tensors else name[0]

        reasons = {name: re.sub(r"\w+", original, text) for name, text in _WARNING.findall(log)}
        return VelaResult(Reader(content).subgraph(0).nodes, tensors, reasons)

    def _flags(self) -> tuple[str, ...]:
        memories = self.memories
        if product_of(self.kind) == "ethos-u55":
            system = "Ethos_U55_High_End_Embedded"
        else:
            system = "Ethos_U65_Client_Server" if memories.dedicated else "Ethos_U65_Embedded"
        limit = _MOST_MEMORY if memories.limit is None else min(memories.limit, _MOST_MEMORY)
        return (
            f"--accelerator-config={self.kind}",
            "--config=Arm/vela.ini",
            f"--system-config={system}",
            f"--memory-mode={'Dedicated_Sram' if memories.dedicated else 'Shared_Sram'}",
            f"--optimise={'Size' if self.saves_ram else 'Performance'}",
            f"--arena-cache-size={limit}",
            f"--cpu-tensor-alignment={memories.alignment}",
        )


# Asking what the NPU takes often compiles the very part that is wanted next.
@lru_cache(maxsize=16)
def _run(model: bytes, flags: tuple[str, ...]) -> tuple[bytes, str]:
    if find_spec("ethosu") is None:
        raise MissingToolError(
            "compiling for an Ethos-U needs Arm's Vela; run `pip install 'snugfit[ethosu]'`"
        )
    with TemporaryDirectory(prefix="snugfit-") as folder:
        Path(folder, "part.tflite").write_bytes(model)
        process = _execute(folder, "part.tflite", "--output-dir=.", *flags)
        if process.returncode:
            last_words = process.stdout.strip().rpartition("\n")[2] or "it crashed"
            # Otherwise every operator would seem to be at fault, and go to the CPU.
            if _execute(folder, "--version").returncode:
                raise MissingToolError(
                    f"Arm's Vela does not start: {last_words}; "
                    "run `pip install --force-reinstall 'snugfit[ethosu]'`"
                )
            raise VelaError(last_words)
        return Path(folder, "part_vela.tflite").read_bytes(), process.stdout


def _execute(folder: str, *arguments: str) -> subprocess.CompletedProcess[str]:
    return subprocess.run(
        [sys.executable, "-m", "ethosu.vela", *arguments],
        cwd=folder,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.STDOUT,
        text=True,
        errors="replace",
    )
