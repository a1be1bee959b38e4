"""Whatever its bytes, a file is compiled or refused with an `InputError`."""

import random
import struct

import pytest

import snugfit
from snugfit.errors import InputError
from snugfit.frontends import read_model
from tests.support.random_networks import random_network

pytestmark = pytest.mark.slow

EDGE_WORDS = (0, 1, 2, 3, 255, 1 << 15, 1 << 24, 2**31 - 1, 2**31, 2**32 - 1, 0x7F7FFFFF)


def small_model(seed):
    """Few weights, so that most changes hit the structure."""
    dtype = "float32" if seed % 4 == 3 else "int8"
    return random_network(seed, dtype=dtype, most_blocks=2, most_rows=8).to_bytes()


def mutated(content, generator):
    content = bytearray(content)
    for _ in range(generator.choice([1, 1, 2, 4])):
        position = generator.randrange(len(content))
        if generator.random() < 0.5:
            struct.pack_into("<I", content, position & ~3, generator.choice(EDGE_WORDS))
        else:
            content[position] ^= 1 << generator.randrange(8)
    return content


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("seed", range(12))
def test_changed_bytes(tmp_path, seed):
    content, generator, path = small_model(seed), random.Random(seed), tmp_path / "m.tflite"
    outcomes = set()
    for _ in range(40):
        path.write_bytes(mutated(content, generator))
        try:
            snugfit.compile(path, cpu=generator.choice(["portable", "cortex-m4", "cortex-m55"]))
            outcomes.add("compiled")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"compiled", "refused"}


def test_truncation_anywhere_is_refused(tmp_path):
    content, path = small_model(0), tmp_path / "m.tflite"
    # The last 8 bytes are the empty buffer 0, which nothing reads.
    for length in range(0, len(content) - 8, 3):
        path.write_bytes(content[:length])
        with pytest.raises(InputError):
            read_model(path)
