"""Regions for any planned program, for compilers that write their own command streams."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

from snugfit.backends.ethosu.hardware import (
    ALIGNMENT,
    FAST_SCRATCH,
    INPUTS,
    OUTPUTS,
    SCRATCH,
    WEIGHTS,
)
from snugfit.board import PoolKind
from snugfit.errors import InputError, unknown_name
from snugfit.ir.buffer import GLOBAL_SCOPE, Buffer
from snugfit.ir.layout import Layout
from snugfit.ir.program import Address, inlined_launches
from snugfit.sizes import align_up

_CANDIDATES = (SCRATCH, FAST_SCRATCH, 5)
_UNPLANNED = "the buffers that have no fixed address"


class RegionUse(NamedTuple):
    """`pool` is None where the firmware provides the memory: for its own inputs and outputs, and
    for the buffers that planning left without an address.
    """

    pool: str | None
    size: int


class RegionAddress(NamedTuple):
    region: int
    offset: int


@dataclass(frozen=True)
class RegionMap:
    regions: Mapping[int, RegionUse]  # by number
    addresses: Mapping[Buffer, RegionAddress]  # of each buffer that the device touches


def map_regions(layout: Layout, device: str, fast_memory: bool) -> RegionMap:
    """Raises `InputError` if the regions run out."""
    if device not in (names := [each.name for each in layout.board.devices]):
        raise InputError(unknown_name("device", device, names))
    program = layout.program
    calls = (x for entry in program.entries for x in inlined_launches(entry.function.body, {}))
    touched = {buffer for launch, buffers in calls if launch.device == device for buffer in buffers}
    homes = {b: home for b, home in program.addresses.items() if b in touched}
    # Other scopes are on the chip, where no region leads.
    unplanned = [b for b, home in homes.items() if home is None and b.scope == GLOBAL_SCOPE]

    uses = {use.pool.name: use for use in layout.pools}
    pools = sorted({str(home.base) for home in homes.values() if home and home.base in uses})
    weights = [name for name in pools if uses[name].pool.kind is PoolKind.CONSTANT][:1]
    wanting = [name for name in pools if name not in weights] + [_UNPLANNED] * bool(unplanned)
    candidates = [n for n in _CANDIDATES if not (fast_memory and n == FAST_SCRATCH)]
    if len(wanting) > len(candidates):
        raise InputError(
            f"{device!r} needs {len(wanting)} regions, for {', '.join(wanting)}, but has only "
            f"{len(candidates)}{' beside its fast memory' * fast_memory}; let it reach fewer pools"
        )
    numbers = dict.fromkeys(weights, WEIGHTS) | dict(zip(wanting, candidates, strict=False))

    regions = {numbers[name]: RegionUse(name, uses[name].size) for name in pools}
    addresses = {
        buffer: RegionAddress(numbers[home.base], home.offset)
        for buffer, home in homes.items()
        if isinstance(home, Address) and isinstance(home.base, str)
    }

    def lay_end_to_end(buffers: list[Buffer], region: int) -> None:
        end = 0
        for buffer in buffers:
            if buffer.size is None:
                raise InputError(f"{buffer.name!r} needs a size to have a place in a region")
            addresses[buffer] = RegionAddress(region, end)
            end += align_up(buffer.size, ALIGNMENT)
            regions[region] = RegionUse(None, max(end, regions.get(region, (None, 0))[1]))

    if unplanned:
        lay_end_to_end(unplanned, numbers[_UNPLANNED])
    for entry in program.entries:
        for ports, region in ((entry.inputs, INPUTS), (entry.outputs, OUTPUTS)):
            lay_end_to_end([b for b in ports if b in touched and b not in homes], region)
    return RegionMap(dict(sorted(regions.items())), addresses)
