"""The instruction sets that kernels are written for, and the cores that have them."""

from enum import Enum

from snugfit.errors import InputError


class Family(Enum):
    PORTABLE = "portable"
    DSP = "dsp"
    HELIUM = "helium"


# Where an extension is optional, a core without it builds the family's kernels as plain C.
CPUS = {
    "portable": Family.PORTABLE,
    "cortex-m0": Family.PORTABLE,
    "cortex-m0plus": Family.PORTABLE,
    "cortex-m23": Family.PORTABLE,
    "cortex-m3": Family.PORTABLE,
    "cortex-m4": Family.DSP,
    "cortex-m7": Family.DSP,
    "cortex-m33": Family.DSP,
    "cortex-m55": Family.HELIUM,
    "cortex-m85": Family.HELIUM,
}
_OTHER_SPELLINGS = {
    "cortex-m0+": "cortex-m0plus",
    "cortex-m0p": "cortex-m0plus",
    "cortex-m4f": "cortex-m4",
    "cortex-m7f": "cortex-m7",
    "cortex-m33f": "cortex-m33",
}


def usual_spelling(name: str) -> str:
    """A key of `CPUS`, if `name` is a CPU's at all."""
    plain = name.strip().lower().replace("_", "-")
    return _OTHER_SPELLINGS.get(plain, plain)


def cpu_named(name: str) -> str:
    """The key of `CPUS` that `name` spells."""
    cpu = usual_spelling(name)
    if cpu not in CPUS:
        raise InputError(f"unknown CPU {name!r}; choose one of {', '.join(CPUS)}")
    return cpu
