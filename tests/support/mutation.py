"""Damages a file at random."""

import struct

EDGE_WORDS = (0, 1, 2, 3, 255, 1 << 15, 1 << 24, 2**31 - 1, 2**31, 2**32 - 1, 0x7F7FFFFF)


def mutated(content, generator):
    content = bytearray(content)
    for _ in range(generator.choice([1, 1, 2, 4])):
        position = generator.randrange(len(content))
        if generator.random() < 0.5:
            struct.pack_into("<I", content, position & ~3, generator.choice(EDGE_WORDS))
        else:
            content[position] ^= 1 << generator.randrange(8)
    return content
