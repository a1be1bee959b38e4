"""A plan's C library, built into programs with the harness."""

import re
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from dataclasses import replace
from enum import Enum
from functools import cache, cached_property
from pathlib import Path

import jinja2

from snugfit import codegen
from snugfit.board import PoolKind
from snugfit.codegen.interface import interfaces_of
from snugfit.codegen.names import identifier
from snugfit.errors import InputError, SnugfitError
from snugfit.ir.launch import Launch
from snugfit.ir.operations import NOT_READY
from snugfit.planned import PlannedModels
from snugfit.verification.areas import Areas
from snugfit.verification.layers import custom_operators
from snugfit.verification.script import Opcode
from snugfit.verification.targets import (
    RUNTIME,
    UNOPTIMIZED,
    BareMetalTarget,
    CoreTarget,
    Host,
    Sizes,
    Target,
)
from snugfit.verification.targets.plugin import TracingError
from snugfit.verification.tools import HUNG, BuildError
from snugfit.verification.tracing import ModelledCycles, Tracer
from snugfit.verification.trial import MOST_DECISIONS, FreeRunningTrial, PlainTrial, Trial

# A program has hung when it is slower than this. QEMU is usually a hundred times faster.
LEAST_SECONDS = 60.0
LEAST_INSTRUCTIONS_A_SECOND = 2e6
DEVICE_SECONDS = 600.0  # for a driver to compile its kernels, and run them


class Build(Enum):
    """A way to compile a library."""

    # As its users do. Sanitizers and probes would hide what an optimizer does wrong.
    SHIPPED = "shipped"
    # Strictly, under the target's checks, and with a call to the harness after every kernel.
    PROBED = "probed"
    # With nothing left to an optimizer.
    LITERAL = "literal"


class BuiltLibrary:
    """A program in `folder` for each of `builds`. Raises `BuildError`."""

    def __init__(
        self,
        plan: PlannedModels,
        target: Target,
        folder: Path,
        sources: Sequence[Path],
        builds: Sequence[Build],
    ) -> None:
        if plan.harnesses and isinstance(target, Host):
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
        self._code = self._sources / f"{plan.name}.c"
        self._firmware = list(dict.fromkeys(map(Path.resolve, [*sources, *self._device_sources()])))
        if absent := [source for source in self._firmware if not source.is_file()]:
            raise InputError(f"the source {str(absent[0])!r} is not a file")
        interfaces = interfaces_of(plan)
        self._glue = folder / "glue.c"
        self._glue.write_text(_glue().render(interfaces=interfaces, areas=self.areas), "utf-8")

        with ThreadPoolExecutor() as threads:
            objects = threads.map(self._compile, builds)
            # The other files hold data alone, which is the same in every build.
            self._data = [
                target.compile(source, source.with_suffix(".o"))
                for name in self._files
                if (source := self._sources / name).suffix == ".c" and source != self._code
            ]
            for build, own in zip(builds, objects, strict=True):
                self._link(build, [*self._data, *own])

    def on(self, target: Target) -> "BuiltLibrary":
        """The same programs, for another machine that can run them."""
        moved = copy(self)
        moved.target = target
        return moved

    def run(self, trial: Trial, build: Build) -> tuple[bytes, str | None]:
        """The answers, and any failure, completing "the program ..."."""
        folder = self._folder / build.value
        (folder / "script").write_bytes(trial.script.content)
        (folder / "answers").write_bytes(b"")
        work = trial.runs * trial.model.instructions
        if isinstance(self.target, CoreTarget):
            work *= self.target.emulator.slowdown
        timeout = LEAST_SECONDS + work / LEAST_INSTRUCTIONS_A_SECOND
        timeout += DEVICE_SECONDS * len(self.plan.harnesses)
        outcome = self.target.run(self._program(build), timeout)
        answers = (folder / "answers").read_bytes()
        return answers, None if outcome.status == 0 else outcome.explain()

    def run_for_cycles(
        self, trial: PlainTrial, calls: Sequence[Launch]
    ) -> tuple[bytes, str | None, ModelledCycles | str]:
        """As `run` on the shipped build, with one run's cycles, or why there are none."""
        target = self.target
        if not isinstance(target, CoreTarget):
            return *self.run(trial, Build.SHIPPED), "the host measures nothing"
        program = self._program(Build.SHIPPED)
        try:
            tracer = Tracer(program, target, self.plan.layout, trial.model, calls, trial.warm_up)
            traced = self.on(replace(target, plugin=tracer.prepare()))
            answers, failure = traced.run(trial, Build.SHIPPED)
            if failure and failure.startswith(HUNG):
                return answers, failure, failure
            if failure:
                raise TracingError(f"under the plugin that traces them, the program {failure}")
            return answers, None, tracer.cycles()
        except SnugfitError as error:
            # The library is to blame only for what it does without the plugin.
            return *self.run(trial, Build.SHIPPED), str(error)

    def decisions(self, trial: FreeRunningTrial) -> bytes:
        """A byte for each condition that was tested. If the program fails, those until then."""
        path = self._folder / Build.PROBED.value / "decisions"
        path.write_bytes(b"")
        self.run(trial, Build.PROBED)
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
        return self._variables.data + self._variables.bss + self._external(PoolKind.WORKSPACE)

    def flash(self) -> int | None:
        if not isinstance(self.target, CoreTarget):
            return None
        linked = self.target.linked_sizes([self._object(Build.SHIPPED), *self._data], self._folder)
        # Writable sections count as data when they are named, but a pool needs no initial value.
        stored = linked.read_only + linked.data - self._variables.data
        return stored + self._external(PoolKind.CONSTANT)

    @cached_property
    def _variables(self) -> Sizes:
        code = self._object(Build.SHIPPED)
        if not isinstance(self.target, BareMetalTarget):
            # Position-independent tables of pointers would count as data.
            code = self._folder / "fixed.o"
            self.target.compile(self._code, code, UNOPTIMIZED, "-fno-pic")
        return self.target.sizes(code, *self._data)

    def _external(self, kind: PoolKind) -> int:
        uses = self.plan.layout.pools
        return sum(use.size for use in uses if use.pool.external and use.pool.kind is kind)

    def _device_sources(self) -> Iterator[Path]:
        for number, (harness, step) in enumerate(self.plan.harnesses.items()):
            device = step.statement.device
            if not isinstance(self.target, Host):
                raise InputError(f"an emulated core cannot drive {device!r}; use --target host")
            text = harness.source(self.plan.name, step.entry.function.name, identifier(device))
            (path := self._folder / f"device{number}.c").write_text(text, encoding="utf-8")
            yield path

    def _target_of(self, build: Build) -> Target:
        if isinstance(self.target, Host) and build is not Build.PROBED:
            return replace(self.target, checks=())
        return self.target

    def _program(self, build: Build) -> Path:
        return self._folder / build.value / "program.elf"

    def _object(self, build: Build) -> Path:
        return self._folder / build.value / "library.o"

    def _compile(self, build: Build) -> list[Path]:
        """The library's code, the harness and the firmware's functions."""
        target, folder = self._target_of(build), self._folder / build.value
        folder.mkdir()
        level = [UNOPTIMIZED] if build is Build.LITERAL else []
        flags = [*target.checks, *level]
        firmware = [
            target.compile_plainly(
                source, folder / f"user{number}.o", "-xc", *flags, f"-iquote{self._sources}"
            )
            for number, source in enumerate(self._firmware)
        ]
        source = self._code
        if build is Build.PROBED:
            source = source.with_suffix(".probed.c")
            text = codegen.emit(self.plan, probe=True)[self._code.name]
            source.write_text(text, encoding="utf-8")
        compile_library = target.compile_plainly if build is Build.SHIPPED else target.compile
        opcodes = f"-DSNUGFIT_OPCODES={','.join(opcode.name for opcode in Opcode)}"
        not_ready = f"-DSNUGFIT_NOT_READY={NOT_READY}"
        sanitized = ["-DSNUGFIT_SANITIZED"] if target.checks else []
        return [
            target.runtime("harness.c", folder, opcodes, not_ready, *sanitized),
            target.compile(self._glue, folder / "glue.runtime.o", *flags),
            *firmware,
            compile_library(source, self._object(build), *flags),
        ]

    def _link(self, build: Build, objects: Sequence[Path]) -> None:
        libraries = [f"-l{name}" for name in self.plan.libraries]
        try:
            self._target_of(build).link([*objects, *libraries], self._program(build))
        except BuildError as error:
            missing = [
                (name, function, model)
                for model in self.plan.models
                for name in custom_operators(model)
                for function in [f"{model.name}_custom_{identifier(name)}"]
                if re.search(rf"(?i)undefined[^\n]*{function}\b", error.output)
            ]
            if missing:
                raise InputError(
                    "\n".join(
                        f"the custom operator {name!r} has no function; define "
                        f"`int32_t {function}(const struct snugfit_custom_call *call)` in a "
                        f'file that includes "{model.name}.h", and name it with --source'
                        for name, function, model in missing
                    )
                ) from None
            raise


@cache
def _glue() -> jinja2.Template:
    text = (RUNTIME / "glue.c.jinja").read_text(encoding="utf-8")
    return jinja2.Environment(undefined=jinja2.StrictUndefined, trim_blocks=True).from_string(text)
