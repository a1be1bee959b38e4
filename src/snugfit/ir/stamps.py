"""The marks at both ends of an external constant pool, which say what lies between them.

A digest tells apart weights that differ in a single byte, which no sample would. With one at each
end, an update that stopped halfway matches neither the old library nor the new.
"""

from hashlib import sha256

MAGIC = b"SNUGFIT\0"  # at the very start and end. The zero lets a C string spell the whole image.
_DIGEST_SIZE = 8
STAMP_SIZE = len(MAGIC) + _DIGEST_SIZE


def stamped(image: bytes) -> bytes:
    """With stamps in place of its first and last `STAMP_SIZE` bytes."""
    inside = image[STAMP_SIZE:-STAMP_SIZE]
    digest = sha256(inside).digest()[:_DIGEST_SIZE]
    return MAGIC + digest + inside + digest + MAGIC


def digest_offsets(size: int) -> list[int]:
    return [*range(len(MAGIC), STAMP_SIZE), *range(size - STAMP_SIZE, size - len(MAGIC))]
