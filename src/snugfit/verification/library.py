"""A plan's C library, built into programs with the harness."""

import re
from concurrent.futures import ThreadPoolExecutor
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2

from snugfit import codegen
from snugfit.board import PoolKind
from snugfit.codegen.interface import interface_of
from snugfit.ir.plan import PlannedModels
from snugfit.verification.areas import Areas
from snugfit.verification.probing import ProbedTrial
from snugfit.verification.targets import RUNTIME, Target
from snugfit.verification.trial import Trial

# A program has hung when it is slower than this. QEMU is usually a hundred times faster.
LEAST_SECONDS = 60.0
LEAST_INSTRUCTIONS_A_SECOND = 2e6


class Execution(NamedTuple):
    answers: bytes
    failure: str | None  # completes "the program ..."


class Library:
    """Builds in `folder`, as shipped and, if `probed`, with the probe too. Raises `BuildError`."""

    def __init__(self, plan: PlannedModels, target: Target, folder: Path, *, probed: bool) -> None:
        self.plan = plan
        self.target = target
        self.areas = Areas(plan)
        self._folder = folder

        # Apart from the harness, since a model may have any name.
        self._sources = folder / "library"
        self._sources.mkdir()
        self._files = codegen.emit(plan, probe=False)
        for name, text in self._files.items():
            (self._sources / name).write_text(text, encoding="utf-8")
        self._code = self._sources / f"{plan.name}.c"
        variants = {"shipped": self._code}
        if probed:
            variants["probed"] = self._code.with_suffix(".probed.c")
            text = codegen.emit(plan, probe=True)[self._code.name]
            variants["probed"].write_text(text, encoding="utf-8")

        with ThreadPoolExecutor() as threads:
            code = {
                variant: threads.submit(
                    target.compile, source, folder / f"{variant}.o", *target.checks
                )
                for variant, source in variants.items()
            }
            # The other files hold data alone: there is nothing in them to sanitize.
            self._data = [
                target.compile(source, source.with_suffix(".o"))
                for name in self._files
                if (source := self._sources / name).suffix == ".c" and source != self._code
            ]
            common = [*self._data, *self._harness()]
            for variant, job in code.items():
                (folder / variant).mkdir()
                target.link([*common, job.result()], folder / variant / "program.elf")

    def run(self, trial: Trial) -> Execution:
        folder = self._folder / ("probed" if isinstance(trial, ProbedTrial) else "shipped")
        (folder / "script").write_bytes(trial.script.content)
        (folder / "answers").write_bytes(b"")
        work = trial.runs * trial.model.instructions
        timeout = LEAST_SECONDS + work / LEAST_INSTRUCTIONS_A_SECOND
        outcome = self.target.run(folder / "program.elf", timeout)
        answers = (folder / "answers").read_bytes()
        if status := next(filter(None, trial.statuses(answers)), None):
            return Execution(answers, f"got status {status} from {trial.model.name}_run")
        return Execution(answers, None if outcome.status == 0 else outcome.explain())

    def declared_ram(self) -> int:
        name = self.plan.models[0].name
        macro = re.search(rf"#define {name.upper()}_WORKSPACE_SIZE (\d+)", self._files[f"{name}.h"])
        assert macro is not None
        return int(macro[1])

    def ram(self) -> int:
        code = self._folder / "shipped.o"
        if self.target.checks:
            # Sanitizers pad, and position-independent tables of pointers would count as data.
            code = self.target.compile(self._code, self._folder / "plain.o", "-O0", "-fno-pic")
        sizes = self.target.sizes(code, *self._data)
        return sizes.data + sizes.bss + self._external(PoolKind.WORKSPACE)

    def flash(self) -> int:
        linked = self.target.flash([self._folder / "shipped.o", *self._data], self._folder)
        return linked + self._external(PoolKind.CONSTANT)

    def _external(self, kind: PoolKind) -> int:
        uses = self.plan.layout.pools
        return sum(use.size for use in uses if use.pool.external and use.pool.kind is kind)

    def _harness(self) -> list[Path]:
        interfaces = [interface_of(self.plan, model) for model in self.plan.models]
        glue = self._folder / "glue.c"
        glue.write_text(_glue().render(interfaces=interfaces, areas=self.areas), encoding="utf-8")
        flags = ["-DSNUGFIT_SANITIZED"] if self.target.checks else []
        return [
            self.target.runtime("harness", self._folder, *flags),
            self.target.compile(glue, glue.with_suffix(".runtime.o"), *self.target.checks),
        ]


@cache
def _glue() -> jinja2.Template:
    text = (RUNTIME / "glue.c.jinja").read_text(encoding="utf-8")
    return jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True).from_string(text)
