"""A chip's devices and memories."""

import math
import re
from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, replace
from enum import Enum

from snugfit.cores import PORTABLE
from snugfit.errors import InputError

MAX_ALIGNMENT = 1 << 20
# Every linker script has rules for these. One of ours would take the firmware's own contents from
# under the start-up code.
STANDARD_SECTIONS = (".bss", ".data", ".rodata", ".text")
# ESP-IDF's own scripts put these in PSRAM, but each only under its option in sdkconfig.
_ESP_IDF_SECTIONS = {
    ".ext_ram.bss": "CONFIG_SPIRAM_ALLOW_BSS_SEG_EXTERNAL_MEMORY",
    ".ext_ram_noinit": "CONFIG_SPIRAM_ALLOW_NOINIT_SEG_EXTERNAL_MEMORY",
}

# Names and sections are written into C, so they are held to what is plainly harmless there.
_NAME = re.compile(r"[A-Za-z][A-Za-z0-9_-]{0,63}")
_SECTION = re.compile(r"[A-Za-z_.][A-Za-z0-9_.$-]{0,127}")
_REGION = re.compile(r"[A-Za-z_][A-Za-z0-9_]{0,63}")


def _check_name(what: str, name: str) -> None:
    if not _NAME.fullmatch(name):
        raise InputError(
            f"{name!r} cannot name a {what}: use an ASCII letter, "
            "then up to 63 letters, digits, _ or -"
        )


def canonical(name: str) -> str:
    """Names that differ only in letter case, or in - and _, are the same name."""
    return name.strip().lower().replace("-", "_")


@dataclass(frozen=True)
class Device:
    name: str
    kind: str  # "portable", "cortex-m4", ...
    properties: tuple[tuple[str, int | str], ...] = ()  # which its backend knows and checks
    clock_hz: float | None = None

    def __post_init__(self) -> None:
        _check_name("device", self.name)


class PoolKind(Enum):
    WORKSPACE = "workspace"
    CONSTANT = "constant"


@dataclass(frozen=True)
class Speed:
    """What is known of a memory's speed. Bandwidths are bytes a cycle, latencies cycles."""

    clock_hz: float | None = None
    read_bandwidth: float | None = None
    write_bandwidth: float | None = None
    read_latency: int = 0
    write_latency: int = 0
    burst_bytes: tuple[tuple[str, int], ...] = ()  # by device name
    cache_bytes: int = 0  # of the host's cache for data in it
    code_cache_bytes: int | None = None  # the same for code; None if none runs from this memory


@dataclass(frozen=True)
class Pool:
    name: str
    kind: PoolKind = PoolKind.WORKSPACE
    capacity: int | None = None  # a hard limit
    devices: tuple[str, ...] | None = None  # that reach it; None means all
    alignment: int = 1  # of every buffer in it
    section: str | None = None
    external: bool = False  # the firmware owns it and passes its address
    reserved: bool = False  # takes only the buffers that are pinned to it
    speed: Speed = Speed()
    device_memory: bool = False  # its one device's driver allocates it, so it has no address
    region: str | None = None  # the linker script's memory region for its section
    io: bool = True  # may hold the models' inputs and outputs, which peripherals must reach
    overflow: bool = False  # stays empty if the models fit without it, as a unit may lack it
    zephyr_region: str | None = None  # the same memory as `region`, in Zephyr's scripts

    def __post_init__(self) -> None:
        _check_name("pool", self.name)
        if self.capacity is not None and self.capacity < 0:
            raise InputError(f"pool {self.name!r} has a negative capacity, {self.capacity}")
        if not 0 < self.alignment <= MAX_ALIGNMENT or self.alignment.bit_count() != 1:
            raise InputError(
                f"pool {self.name!r} has alignment {self.alignment}; "
                f"use a power of two up to {MAX_ALIGNMENT}"
            )
        if self.section is not None and not _SECTION.fullmatch(self.section):
            raise InputError(
                f"pool {self.name!r} has section {self.section!r}; "
                "use up to 128 letters, digits and _ . $ -, as in '.dtcm'"
            )
        for region in (self.region, self.zephyr_region):
            if region is not None:
                self._check_region(region)
        if self.overflow and self.kind is not PoolKind.WORKSPACE:
            raise InputError(
                f"constant pool {self.name!r} cannot have overflow = true; "
                "drop that, as constants fill their pools in order anyway"
            )
        if self.device_memory and (self.external or len(self.devices or ()) != 1):
            raise InputError(
                f"pool {self.name!r} is device memory, so it is not external and has one device; "
                'name that, as in devices = ["gpu"]'
            )

    def _check_region(self, region: str) -> None:
        if not _REGION.fullmatch(region):
            raise InputError(
                f"pool {self.name!r} has region {region!r}; use the name of a region in the "
                "linker script's MEMORY, of up to 64 letters, digits and _, as in 'RAM_D1'"
            )
        if self.section is None:
            raise InputError(
                f"pool {self.name!r} has a region but no section for the linker to put there; "
                "give it one"
            )
        if self.section in STANDARD_SECTIONS:
            raise InputError(
                f"pool {self.name!r} has region {region!r}, but your linker script decides "
                f"where {self.section!r} goes; give the pool a section of its own, such as "
                f"'.{self.name}', or no region"
            )

    @property
    def esp_idf_option(self) -> str | None:
        """Without which ESP-IDF does not put its section in PSRAM."""
        return None if self.external else _ESP_IDF_SECTIONS.get(self.section or "")

    @property
    def room(self) -> float:
        return math.inf if self.capacity is None else self.capacity

    def reached_by(self, device: str) -> bool:
        return self.devices is None or device in self.devices


@dataclass(frozen=True)
class Board:
    """Pools of each kind stand in order of preference."""

    devices: tuple[Device, ...] = (Device("cpu", PORTABLE.name),)
    workspace_pools: tuple[Pool, ...] = (Pool("workspace"),)
    constant_pools: tuple[Pool, ...] = (Pool("constants", PoolKind.CONSTANT),)

    def __post_init__(self) -> None:
        devices = [device.name for device in self.devices]
        if not devices:
            raise InputError("a board needs at least one device")
        for what, names in (("device", devices), ("pool", [pool.name for pool in self.pools])):
            for name, count in Counter(map(canonical, names)).items():
                if count > 1:
                    raise InputError(f"{count} {what}s are named {name!r}; give each its own name")
        for kind, pools in zip(PoolKind, (self.workspace_pools, self.constant_pools), strict=True):
            for pool in pools:
                if pool.kind is not kind:
                    raise InputError(
                        f"{pool.kind.value} pool {pool.name!r} is listed as a {kind.value} pool"
                    )
                if pool.devices == ():
                    raise InputError(f"no device reaches pool {pool.name!r}; list at least one")
                for name in (*(pool.devices or ()), *dict(pool.speed.burst_bytes)):
                    if name not in devices:
                        raise InputError(
                            f"pool {pool.name!r} names device {name!r}, "
                            f"but the board has only {', '.join(devices)}"
                        )
        if not self.io_pools and not all(pool.io for pool in self.workspace_pools):
            raise InputError(
                "no pool is left for inputs and outputs; "
                "drop io = false from a workspace pool that is not reserved"
            )

    @property
    def pools(self) -> tuple[Pool, ...]:
        return self.workspace_pools + self.constant_pools

    @property
    def io_pools(self) -> tuple[str, ...]:
        """Where a model's inputs and outputs may lie, unless they are pinned."""
        return tuple(pool.name for pool in self.workspace_pools if pool.io and not pool.reserved)

    @property
    def room(self) -> float:
        """In all of its workspace pools together."""
        return sum(pool.room for pool in self.workspace_pools)

    @property
    def overflow_pools(self) -> tuple[Pool, ...]:
        """Those that have any room."""
        return tuple(pool for pool in self.workspace_pools if pool.overflow and pool.capacity != 0)

    def with_capacities(self, capacities: Mapping[str, int | None]) -> "Board":
        """Of the pools that have those names. The others keep their own."""
        named = {self.pool(name): capacity for name, capacity in capacities.items()}
        workspace, constant = (
            tuple(replace(pool, capacity=named.get(pool, pool.capacity)) for pool in pools)
            for pools in (self.workspace_pools, self.constant_pools)
        )
        return replace(self, workspace_pools=workspace, constant_pools=constant)

    def can_hold_state(self, host: str) -> bool:
        """State needs a pool that no other library uses between runs, and the host resets it."""
        pools = (pool for pool in self.workspace_pools if pool.reached_by(host))
        return any(not (pool.external or pool.reserved or pool.device_memory) for pool in pools)

    def pool(self, name: str) -> Pool:
        for pool in self.pools:
            if canonical(pool.name) == canonical(name):
                return pool
        known = ", ".join(pool.name for pool in self.pools)
        raise InputError(f"there is no pool named {name!r}; the board has {known}")
