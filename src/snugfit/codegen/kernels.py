"""Gathers the kernels that a program calls into one piece of source."""

import re
from collections import defaultdict
from collections.abc import Iterable
from importlib.resources import files
from pathlib import Path

from snugfit.errors import InputError
from snugfit.ir.launch import Launch
from snugfit.ir.layout import Layout

_LOCAL_INCLUDE = re.compile(r'^#include "([^"]+)"\n', re.MULTILINE)


def kernel_source(layout: Layout) -> str:
    launches = [step.statement for step in layout.steps if isinstance(step.statement, Launch)]
    _require_kernels(launches)
    folder = Path(str(files("snugfit.backends.cpu")))
    paths = {path.name: str(path.relative_to(folder)) for path in folder.rglob("*.c")}
    pasted = set()

    def paste(name: str) -> str:
        if name in pasted:
            return ""
        pasted.add(name)
        text = (folder / name).read_text(encoding="utf-8")
        return _LOCAL_INCLUDE.sub(lambda include: paste(include[1]), text) + "\n"

    names = [paths[n] for n in sorted({x.kernel.file for x in launches if x.kernel.file})]
    return re.sub(r"\n{3,}", "\n\n", "".join(map(paste, ["common/kernel.h", *names]))).strip()


def _require_kernels(launches: Iterable[Launch]) -> None:
    missing = defaultdict(list)
    for launch in launches:
        if not launch.kernel.exists:
            missing[launch.kernel.name].append(launch.source)
    if missing:
        lines = (
            f"  {name}: {sources[0]}" + (f" and {len(sources) - 1} more" if sources[1:] else "")
            for name, sources in missing.items()
        )
        raise InputError(
            "there are no kernels for these operators:\n"
            + "\n".join(lines)
            + "\n`snugfit plan` still plans the model; docs/operators.md lists what compiles."
        )
