"""Names that collide with what the library itself defines."""

import subprocess

import pytest

import snugfit
from snugfit.errors import InputError
from tests.support.firmware import STRICT
from tests.support.tflite_builder import Network


def model(path, image="image", result="result", side=4):
    net = Network(0)
    net.conv(net.input((1, side, side, 2), name=image), 2, name=result)
    return net.save(path)


def test_a_model_named_as_the_kernels_header(small, tmp_path):
    with pytest.raises(InputError, match=r"app_Kernels\.h is the header of the kernels"):
        snugfit.compile(model(tmp_path / "Kernels.tflite"), small, name="app")


def require_valid_c(library, folder):
    library.write(folder)
    subprocess.run(["cc", *STRICT, "-fsyntax-only", *folder.glob("*.c")], check=True)


@pytest.mark.parametrize(
    ("image", "result"), [("K_WORKSPACE_SIZE", "out"), ("K_OUT_SIZE", "out"), ("in", "K_IN_RANK")]
)
def test_a_tensor_named_as_a_macro_of_the_header(tmp_path, image, result):
    require_valid_c(snugfit.compile(model(tmp_path / "k.tflite", image, result)), tmp_path / "c")


def test_two_models_whose_macros_would_be_the_same(tmp_path):
    models = model(tmp_path / "net.tflite", "big_image"), model(tmp_path / "net_big.tflite", side=6)
    require_valid_c(snugfit.compile(*models), tmp_path / "c")
