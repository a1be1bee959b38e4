"""Every core that `--cpu` can name. To add one, add a record to `CORES`."""

from dataclasses import replace

from snugfit.cores.core import Core, Emulator, Feature, InstructionSet
from snugfit.cores.counts import Counts
from snugfit.errors import InputError


def _memory(origin: int, kilobytes: int) -> range:
    return range(origin, origin + 1024 * kilobytes)


# Where an extension is optional, a chip without it builds the same kernels as plain C.
_THUMB1 = InstructionSet(registers=8)
_THUMB2 = InstructionSet(registers=14)
_DSP = InstructionSet(registers=14, features=Feature.SIMD32)
_HELIUM = InstructionSet(registers=14, features=Feature.SIMD32 | Feature.MVE, vector_bytes=16)

_WITH_FPU = Counts(scalar=1, load=1, store=1, branch=1, multiply=1, real=1, vector=1)
# Each is a call to libgcc, which has hand-written routines only for Thumb-2. Measured in QEMU.
_SOFT_THUMB1, _SOFT_THUMB2 = replace(_WITH_FPU, real=90), replace(_WITH_FPU, real=40)
_HARD_FLOAT, _SOFT_FLOAT = "-mfloat-abi=hard", "-mfloat-abi=soft"

# A core that has no roomy board in QEMU runs its own code on one that has all its instructions.
_AN385 = Emulator(
    machine="mps2-an385",
    systick_mhz=25,
    code=_memory(0, 4096),
    ram=_memory(0x2000_0000, 4096),
    bulk=_memory(0x2100_0000, 16384),
)
_AN547 = Emulator(
    machine="mps3-an547",
    systick_mhz=32,
    code=_memory(0, 512),
    ram=_memory(0x2100_0000, 4096),
    bulk=_memory(0x6000_0000, 16384),
)
_AN386 = replace(_AN385, machine="mps2-an386")
_AN500 = replace(_AN385, machine="mps2-an500", bulk=_AN547.bulk)

PORTABLE = Core(name="portable", instruction_set=_THUMB2, prices=_WITH_FPU)
CORES = (
    PORTABLE,
    Core(
        name="cortex-m0",
        instruction_set=_THUMB1,
        prices=_SOFT_THUMB1,
        flags=("-mcpu=cortex-m0", _SOFT_FLOAT),
        emulator=_AN385,
    ),
    Core(
        name="cortex-m0plus",
        aliases=("cortex-m0+", "cortex-m0p"),
        instruction_set=_THUMB1,
        prices=_SOFT_THUMB1,
        flags=("-mcpu=cortex-m0plus", _SOFT_FLOAT),
        emulator=_AN385,
    ),
    Core(
        name="cortex-m23",
        instruction_set=_THUMB1,
        prices=_SOFT_THUMB1,
        flags=("-mcpu=cortex-m23", _SOFT_FLOAT),
        emulator=_AN547,
    ),
    Core(
        name="cortex-m3",
        instruction_set=_THUMB2,
        prices=_SOFT_THUMB2,
        flags=("-mcpu=cortex-m3", _SOFT_FLOAT),
        emulator=_AN385,
    ),
    Core(
        name="cortex-m4",
        aliases=("cortex-m4f",),
        instruction_set=_DSP,
        prices=_WITH_FPU,
        flags=("-mcpu=cortex-m4", "-mfpu=fpv4-sp-d16", _HARD_FLOAT),
        emulator=_AN386,
    ),
    Core(
        name="cortex-m7",
        aliases=("cortex-m7f",),
        instruction_set=_DSP,
        prices=_WITH_FPU,
        flags=("-mcpu=cortex-m7", _HARD_FLOAT),
        emulator=_AN500,
    ),
    Core(
        name="cortex-m33",
        aliases=("cortex-m33f",),
        instruction_set=_DSP,
        prices=_WITH_FPU,
        flags=("-mcpu=cortex-m33", _HARD_FLOAT),
        emulator=_AN547,
    ),
    Core(
        name="cortex-m52",
        instruction_set=_HELIUM,
        prices=_WITH_FPU,
        # GCC knows this core by name only from version 14.
        flags=("-march=armv8.1-m.main+mve.fp+fp.dp", _HARD_FLOAT),
        emulator=_AN547,
    ),
    Core(
        name="cortex-m55",
        instruction_set=_HELIUM,
        prices=_WITH_FPU,
        flags=("-mcpu=cortex-m55", _HARD_FLOAT),
        emulator=_AN547,
    ),
    Core(
        name="cortex-m85",
        instruction_set=_HELIUM,
        prices=_WITH_FPU,
        # Not every GCC that has Helium knows this core by name.
        flags=("-march=armv8.1-m.main+mve.fp+fp.dp", _HARD_FLOAT),
        emulator=_AN547,
    ),
)


def find_core(name: str) -> Core | None:
    """Letter case, and _ against -, make no difference."""
    spelling = name.strip().lower().replace("_", "-")
    return next((core for core in CORES if spelling in (core.name, *core.aliases)), None)


def core_named(name: str) -> Core:
    if core := find_core(name):
        return core
    raise InputError(f"unknown CPU {name!r}; choose one of {', '.join(c.name for c in CORES)}")
