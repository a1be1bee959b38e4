"""A core's floats may tip a quantizer's rounding. That is no fault, and it hides none."""

import re

import pytest

from snugfit import codegen
from snugfit.verification.expectation import expect
from snugfit.verification.judgement import judge
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

pytestmark = [pytest.mark.needs_arm, pytest.mark.slow]


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    """Helium fuses the first layer's products, and int16 is fine enough to show it."""
    net = Network(1)
    real = net.conv(net.input((1, 16, 16, 16), "float32"), 32, name="real")
    fine = net.tensor(real.shape, "int16", name="fine", scale=2.0**-13, zero_point=0)
    coarse = net.tensor(real.shape, "int8", name="coarse", scale=2.0**-5, zero_point=0)
    net.operator("QUANTIZE", [real], [fine])
    net.operator("QUANTIZE", [fine], [coarse])
    return net.save(tmp_path_factory.mktemp("model") / "m.tflite")


@pytest.fixture(scope="module")
def expected(model):
    return expect(plan_models(model, optimize="none"), runs=2, reference=False)


@pytest.mark.parametrize("optimize", ["speed", "ram"])
def test_a_tipped_rounding_passes_with_a_note(model, expected, optimize):
    result = judge(plan_models(model, cpu="cortex-m55", optimize=optimize), expected)
    assert result.ok, result.summary()
    assert "tip a rounding or a choice in operator 1 (QUANTIZE 'fine')" in result.summary()


@pytest.mark.parametrize("only_as_shipped", [False, True])
def test_a_wrong_layer_after_it_is_still_found(model, expected, monkeypatch, only_as_shipped):
    def emit(plan, probe=False):
        files = original(plan, probe)
        if not (probe and only_as_shipped):
            *before, last = re.split(r"(?=static const \w+_params)", files["m.c"])
            files["m.c"] = "".join([*before, re.sub(r"(\.shift = )", r"\g<1>-1 + ", last)])
        return files

    original = codegen.emit
    monkeypatch.setattr(codegen, "emit", emit)
    mismatch = judge(plan_models(model, cpu="cortex-m55", optimize="speed"), expected).mismatch
    assert (mismatch.tensor.name, mismatch.only_as_shipped) == ("coarse", only_as_shipped)
