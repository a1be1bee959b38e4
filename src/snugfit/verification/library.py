"""A plan's C library, built into programs with the harness."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cache
from pathlib import Path
from typing import NamedTuple

import jinja2

from snugfit import codegen
from snugfit.board import PoolKind
from snugfit.codegen.interface import interface_of
from snugfit.codegen.names import identifier
from snugfit.errors import InputError
from snugfit.ir.plan import PlannedModels
from snugfit.verification.areas import Areas
from snugfit.verification.layers import custom_operators
from snugfit.verification.targets import RUNTIME, Host, Target
from snugfit.verification.tools import BuildError
from snugfit.verification.trial import MOST_DECISIONS, TracingTrial, Trial

# A program has hung when it is slower than this. QEMU is usually a hundred times faster.
LEAST_SECONDS = 60.0
LEAST_INSTRUCTIONS_A_SECOND = 2e6
DEVICE_SECONDS = 600.0  # for a driver to compile its kernels, and run them
# The user's own C is not held to the library's standard.
LENIENT = ("-std=gnu11", "-Wno-error")


class Execution(NamedTuple):
    answers: bytes
    failure: str | None  # completes "the program ..."


class Library:
    """Builds in `folder`, as shipped and, if `probed`, with the probe too. Raises `BuildError`."""

    def __init__(
        self,
        plan: PlannedModels,
        target: Target,
        folder: Path,
        sources: Sequence[Path] = (),
        *,
        probed: bool,
    ) -> None:
        if plan.layout.rigs and isinstance(target, Host):
            target = replace(target, checks=())  # drivers do not load beside the sanitizers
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
        rigs = list(self._rig_sources())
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
            common = [*self._data, *self._harness(), *self._users_objects([*sources, *rigs])]
            for variant, job in code.items():
                (folder / variant).mkdir()
                self._link([*common, job.result()], folder / variant / "program.elf")

    def run(self, trial: Trial) -> Execution:
        folder = self._folder / ("probed" if trial.probed else "shipped")
        (folder / "script").write_bytes(trial.script.content)
        (folder / "answers").write_bytes(b"")
        work = trial.runs * trial.model.instructions
        timeout = LEAST_SECONDS + work / LEAST_INSTRUCTIONS_A_SECOND
        timeout += DEVICE_SECONDS * len(self.plan.layout.rigs)
        outcome = self.target.run(folder / "program.elf", timeout)
        answers = (folder / "answers").read_bytes()
        return Execution(answers, None if outcome.status == 0 else outcome.explain())

    def trace(self, trial: TracingTrial) -> bytes:
        """A byte for each condition that was tested. If the program fails, those until then."""
        path = self._folder / "probed" / "decisions"
        path.write_bytes(b"")
        self.run(trial)
        decisions = path.read_bytes()
        if len(decisions) >= MOST_DECISIONS:
            raise InputError(
                f"the loops and branches of {trial.model.name!r} were tested {MOST_DECISIONS:,} "
                "times, which is the limit; give it other inputs with --input, or fewer --runs"
            )
        return decisions

    def declared_ram(self) -> int:
        name = self.plan.models[0].name
        macro = re.search(rf"#define {name.upper()}_WORKSPACE_SIZE (\d+)", self._files[f"{name}.h"])
        assert macro is not None
        return int(macro[1])

    def ram(self) -> int:
        code = self._folder / "shipped.o"
        if isinstance(self.target, Host):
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

    def _rig_sources(self) -> Iterator[Path]:
        for number, (rig, step) in enumerate(self.plan.layout.rigs.items()):
            device = step.statement.device
            if self.target.measures:
                raise InputError(f"an emulated core cannot drive {device!r}; use --target host")
            text = rig.source(self.plan.name, step.entry.function.name, identifier(device))
            (path := self._folder / f"rig{number}.c").write_text(text, encoding="utf-8")
            yield path

    def _users_objects(self, sources: Sequence[Path]) -> list[Path]:
        objects = []
        for number, source in enumerate(dict.fromkeys(map(Path.resolve, sources))):
            if not source.is_file():
                raise InputError(f"the source {str(source)!r} is not a file")
            flags = ["-xc", *LENIENT, *self.target.checks, f"-iquote{self._sources}"]
            objects.append(self.target.compile(source, self._folder / f"user{number}.o", *flags))
        return objects

    def _link(self, objects: Sequence[Path], program: Path) -> None:
        try:
            libraries = [f"-l{name}" for rig in self.plan.layout.rigs for name in rig.libraries]
            self.target.link([*objects, *libraries], program)
        except BuildError as error:
            for model in self.plan.models:
                for name in custom_operators(model):
                    function = f"{model.name}_custom_{identifier(name)}"
                    if re.search(rf"(?i)undefined[^\n]*{function}\b", str(error)):
                        raise InputError(
                            f"the custom operator {name!r} has no function; define "
                            f"`int32_t {function}(const struct snugfit_custom_call *call)` in a "
                            f'file that includes "{model.name}.h", and name it with --source'
                        ) from None
            raise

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
