"""The instruction sets that kernels are written for, and the cores that have them."""

from enum import Enum

from snugfit.errors import InputError


class Family(Enum):
    PORTABLE = "portable"
    DSP = "dsp"
    HELIUM = "helium"


CPUS = {
    "portable": Family.PORTABLE,
    "cortex-m4": Family.DSP,
    "cortex-m55": Family.HELIUM,
}


def cpu_named(name: str) -> str:
    """The key of `CPUS` that `name` spells."""
    cpu = name.strip().lower().replace("_", "-")
    if cpu not in CPUS:
        raise InputError(f"unknown CPU {name!r}; choose one of {', '.join(CPUS)}")
    return cpu
