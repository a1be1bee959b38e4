"""Names that collide with what the library itself defines."""

import pytest

import snugfit
from snugfit.errors import InputError
from tests.support.tflite_builder import Network


def model(path, image="image", result="result", side=4):
    net = Network(0)
    net.conv(net.input((1, side, side, 2), name=image), 2, name=result)
    return net.save(path)


def test_a_model_named_as_the_kernels_header(small, tmp_path):
    with pytest.raises(InputError, match=r"app_Kernels\.h is the header of the kernels"):
        snugfit.compile(model(tmp_path / "Kernels.tflite"), small, name="app")
