"""Lets a library notice weights that are not its own.

No linker knows whether a section's region keeps its contents without power, or whether the start-up
code fills it, and the firmware may pass anything as an external pool. So each run looks at a few
bytes of each such pool, if the host reaches it: some from all over it, and its stamps.
"""

import zlib

from snugfit.codegen.names import identifier
from snugfit.ir.layout import Layout, PoolUse
from snugfit.ir.stamps import digest_offsets
from snugfit.planned import PlannedModels

BAD_WEIGHTS = -2  # what the run then returns
_SAMPLES = 8  # junk then passes once in 2 ** 64
# The remainder of each half of a byte in zlib's CRC-32, without the inversions at its ends.
CRC_TABLE = [zlib.crc32(bytes([half << 4]), 0xFFFFFFFF) ^ 0xFFFFFFFF for half in range(16)]


def samples(layout: Layout, use: PoolUse) -> dict[int, int]:
    """Bytes by rising offset, so that a shorter image fails before a read beyond its end.

    Zeros are avoided, as cleared RAM has them too.
    """
    image = layout.image(use.pool.name)
    step = -(-len(image) // _SAMPLES)
    offsets = set(digest_offsets(len(image)) if use.stamped else ())
    for start in range(0, len(image), step):
        part = image[start : start + step]
        offsets.add(start + (len(part) - len(part.lstrip(b"\0"))) % len(part))
    return {offset: image[offset] for offset in sorted(offsets)}


def checksum(layout: Layout, use: PoolUse) -> int:
    return zlib.crc32(layout.image(use.pool.name))


def weights_file(plan: PlannedModels, use: PoolUse) -> str:
    return f"{plan.name}_{identifier(use.pool.name)}.bin"


def weights_files(plan: PlannedModels) -> dict[str, bytes]:
    """The contents of the external constant pools, by the names of their files."""
    uses = (use for use in plan.layout.pools if use.stamped)
    return {weights_file(plan, use): plan.layout.image(use.pool.name) for use in uses}
