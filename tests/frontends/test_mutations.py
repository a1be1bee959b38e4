"""Whatever its bytes, a file is compiled or refused with an `InputError`."""

import random

import pytest

import snugfit
from snugfit.errors import InputError
from snugfit.frontends import read_model
from tests.support.mutation import mutated
from tests.support.random_networks import random_network

pytestmark = pytest.mark.slow


def small_model(seed):
    """Few weights, so that most changes hit the structure."""
    dtype = "float32" if seed % 4 == 3 else "int8"
    return random_network(seed, dtype=dtype, most_blocks=2, most_rows=8).to_bytes()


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
