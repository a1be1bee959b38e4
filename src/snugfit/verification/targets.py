"""The machines that generated C is built for and run on: the host, and cores that QEMU emulates."""

import os
import shlex
from abc import ABC, abstractmethod
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import ClassVar

from snugfit.cores import CORES, Emulator, find_core
from snugfit.cores.pipelines.pipeline import PipelineModel
from snugfit.errors import InputError, MissingToolError
from snugfit.verification.tools import BuildError, Outcome, build_step, execute, require

RUNTIME = Path(__file__).parent / "runtime"
STRICT = ("-std=c99", "-Wall", "-Wextra", "-Werror", "-Wvla")
# Trusted to give what the C says, whatever the compiler's optimizer makes of it.
UNOPTIMIZED = "-O0"
QEMU = "qemu-system-arm"
ICOUNT_SHIFT = 7  # QEMU's clock advances 2 ** shift nanoseconds an instruction


@dataclass(frozen=True)
class Sizes:
    """Bytes in the sections of some object files."""

    read_only: int
    data: int
    bss: int


class Target(ABC):
    """Builds and runs C programs. Paths are absolute, and what is built lands beside them."""

    name: str
    measures: ClassVar[bool]  # instructions, stack and flash
    size_tool: ClassVar[str]
    checks: tuple[str, ...] = ()  # flags that catch faults, at the cost of true sizes
    strictness: ClassVar[tuple[str, ...]] = (*STRICT, "-fdata-sections")

    @property
    @abstractmethod
    def compiler(self) -> tuple[str, ...]:
        """The command as a user would give it: with the flags for this machine, and -O2."""

    @abstractmethod
    def require_tools(self) -> None:
        """Raise MissingToolError unless programs can be built and run."""

    @abstractmethod
    def link(self, objects: Sequence[Path | str], program: Path, sections: str = "") -> Path:
        """`sections` is linker script for an emulated core, read before the default one."""

    @abstractmethod
    def run(self, program: Path, timeout: float) -> Outcome:
        """Run it with its own folder as the working directory."""

    def compile(self, source: Path, output: Path, *flags: str) -> Path:
        """As C99, in which a warning is an error."""
        return self.compile_plainly(source, output, *self.strictness, *flags, f"-I{RUNTIME}")

    def compile_plainly(self, source: Path, output: Path, *flags: str) -> Path:
        """In the compiler's own dialect."""
        build_step([*self.compiler, *flags, "-c", source, "-o", output], output.parent)
        return output

    def runtime(self, name: str, folder: Path, *flags: str) -> Path:
        """The object for one of the files in `RUNTIME`."""
        output = folder / f"{name}.runtime.o"
        output.write_bytes(_runtime_object(self, name, flags))
        return output

    def sizes(self, *objects: Path) -> Sizes:
        table = build_step([self.size_tool, "-B", "--totals", *objects], objects[0].parent)
        return Sizes(*map(int, table.splitlines()[-1].split()[:3]))

    def flash(self, objects: Sequence[Path], folder: Path) -> int:
        """Bytes of code and constants in these objects and in all that they need of libraries."""
        image = folder / "alone.elf"
        # Functions that the firmware defines are not counted.
        flags = ["-nostartfiles", "-Wl,--entry=0", "-Wl,--unresolved-symbols=ignore-all"]
        build_step([*self.compiler, *flags, *objects, "-lm", "-o", image], folder)
        sizes = self.sizes(image)
        # Writable sections count as data when they are named, but a pool needs no initial value.
        return sizes.read_only + sizes.data - self.sizes(*objects).data


@cache
def _runtime_object(target: Target, name: str, flags: tuple[str, ...]) -> bytes:
    with TemporaryDirectory(prefix="snugfit-") as folder:
        return target.compile(RUNTIME / f"{name}.c", Path(folder, "out.o"), *flags).read_bytes()


@dataclass(frozen=True)
class Host(Target):
    command: tuple[str, ...]
    checks: tuple[str, ...] = ("-g1", "-fsanitize=address,undefined", "-fno-sanitize-recover=all")
    name: str = "host"
    measures = False
    size_tool = "size"
    # The sanitizers make -O2 slow to compile. Unfused, floats are the same at every level.
    strictness = (*Target.strictness, "-O1", "-ffp-contract=off")

    @property
    def compiler(self) -> tuple[str, ...]:
        return (*self.command, "-O2")

    def require_tools(self) -> None:
        require(self.command[0], "install gcc or clang, or name a C compiler in CC")
        require(self.size_tool, "install binutils")

    def link(self, objects: Sequence[Path | str], program: Path, sections: str = "") -> Path:
        command = [*self.compiler, *self.checks]
        runtime = self.runtime("host", program.parent)
        try:
            build_step([*command, *objects, runtime, "-lm", "-o", program], program.parent)
        except BuildError as error:
            if "cannot find" in str(error) and "san" in str(error):
                raise MissingToolError(
                    f"{self.command[0]!r} lacks its sanitizer libraries; install them (libasan and "
                    f"libubsan for gcc, compiler-rt for clang): {error}"
                ) from None
            raise
        return program

    def run(self, program: Path, timeout: float) -> Outcome:
        # The library has no heap, and the leak checker cannot run under a tracer.
        options = {"ASAN_OPTIONS": "detect_leaks=0", "UBSAN_OPTIONS": ""}
        return execute([program], program.parent, timeout=timeout, environment=options)


@dataclass(frozen=True)
class CortexM(Target):
    name: str
    flags: tuple[str, ...]
    emulator: Emulator
    pipeline: PipelineModel | None = None
    plugin: Path | None = None  # for QEMU to load
    measures = True
    size_tool = "arm-none-eabi-size"

    @property
    def compiler(self) -> tuple[str, ...]:
        return ("arm-none-eabi-gcc", "-mthumb", "-O2", *self.flags)

    def require_tools(self) -> None:
        toolchain = (
            "install Arm's GNU toolchain (Debian: gcc-arm-none-eabi libnewlib-arm-none-eabi)"
        )
        require(self.compiler[0], toolchain)
        require(self.size_tool, toolchain)
        require(QEMU, "install QEMU (Debian: qemu-system-arm)")
        # The compiler gives back the bare name of a file that it does not have.
        specs = build_step([*self.compiler, "-print-file-name=rdimon.specs"], RUNTIME)
        if not Path(specs.strip()).is_absolute():
            raise MissingToolError(f"{self.compiler[0]!r} has no C library; {toolchain}")

    def link(self, objects: Sequence[Path | str], program: Path, sections: str = "") -> Path:
        memories = {
            "CODE": self.emulator.code,
            "RAM": self.emulator.ram,
            "BULK": self.emulator.bulk,
        }
        declared = "".join(
            f"  {name} : ORIGIN = {memory.start:#x}, LENGTH = {len(memory):#x}\n"
            for name, memory in memories.items()
        )
        script = program.with_suffix(".ld")
        default = (RUNTIME / "cortex_m.ld").read_text()
        script.write_text(f"MEMORY {{\n{declared}}}\n{sections}\n{default}")
        startup = self.runtime(
            "cortex_m",
            program.parent,
            f"-DSYSTICK_MHZ={self.emulator.systick_mhz}",
            f"-DNANOSECONDS_PER_INSTRUCTION={1 << ICOUNT_SHIFT}",
        )
        command = [*self.compiler, "-nostartfiles", "--specs=rdimon.specs", f"-T{script}"]
        try:
            build_step([*command, startup, *objects, "-lm", "-o", program], program.parent)
        except BuildError as error:
            if "overflowed" in str(error):
                ram, bulk = len(self.emulator.ram), len(self.emulator.bulk)
                raise InputError(
                    f"the program does not fit QEMU's {self.emulator.machine}, with its {ram} "
                    f"bytes of RAM and {bulk} for constants; verify on the host: {error}"
                ) from None
            raise
        return program

    def run(self, program: Path, timeout: float) -> Outcome:
        command = [
            *(QEMU, "-machine", self.emulator.machine, "-kernel", program.name),
            *("-nographic", "-monitor", "none", "-serial", "none"),
            *("-semihosting-config", "enable=on,target=native"),
            *("-icount", f"shift={ICOUNT_SHIFT},align=off,sleep=off"),
        ]
        if self.plugin:
            command += ["-plugin", f"./{self.plugin.relative_to(program.parent)}"]
        return execute(command, program.parent, timeout=timeout)


def host() -> Host:
    try:
        return Host(tuple(shlex.split(os.environ.get("CC", ""))) or ("cc",))
    except ValueError as error:
        raise InputError(f"the environment variable CC is not a command: {error}") from None


def target_named(name: str) -> Target:
    """The target, once its tools are known to be installed."""
    core, own = find_core(name), host()
    if core and core.emulator:
        target: Target = CortexM(core.name, core.flags, core.emulator, core.pipeline)
    elif name.strip().lower() == own.name:
        target = own
    else:
        names = ", ".join([own.name, *(core.name for core in CORES if core.emulator)])
        raise InputError(f"unknown target {name!r}; choose one of {names}")
    target.require_tools()
    return target


def build_and_run(
    sources: Sequence[Path],
    folder: Path,
    *,
    target: str = "host",
    flags: Sequence[str] = (),
    sections: str = "",
    timeout: float = 120,
) -> Outcome:
    """Build C files, one of them with `main`, into `folder`/program.elf, and run it there.

    Each file's folder is searched for headers. `sections` is as for `Target.link`.
    """
    machine = target_named(target)
    folder = folder.resolve()
    folder.mkdir(parents=True, exist_ok=True)
    sources = [source.resolve() for source in sources]
    flags = [*machine.checks, *dict.fromkeys(f"-I{source.parent}" for source in sources), *flags]
    objects = [
        machine.compile(source, folder / f"{number}-{source.stem}.o", *flags)
        for number, source in enumerate(sources)
    ]
    return machine.run(machine.link(objects, folder / "program.elf", sections), timeout)
