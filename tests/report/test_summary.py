"""The summary's figures, its tables of inputs and outputs, and the options that it offers."""

import json
import re
import shlex

import pytest

import snugfit
from snugfit.verification.targets import target_named
from tests.backends.test_detection import float_detector
from tests.compiler.conftest import classifier
from tests.support.builds import on_cores
from tests.support.signatures import dense, stepper
from tests.support.tflite_builder import Network


def offered(summary):
    line = re.search(r"^  --state .*", summary, re.MULTILINE)
    return dict(pair.split("=") for pair in shlex.split(line[0])[1::2]) if line else {}


def test_ports_have_their_names_types_and_scales(tmp_path):
    plan = snugfit.plan(dense(tmp_path / "m.tflite", ["a\nb"], {"scores": 0, "logits": 0}))
    (output,) = json.loads(plan.to_json())["models"][0]["outputs"]
    assert "Inputs\n  a\\nb            int8 [1, 6]  scale " in plan.summary()
    row = re.search(r"scores, logits  int8 \[1, 4\]  scale (\S+), zero point (\S+)", plan.summary())
    assert (float(row[1]), int(row[2])) == (pytest.approx(output["scale"]), output["zero_point"])
    assert not re.search(r" 0 bytes|in:0|Signature", plan.summary().partition("With --")[0])


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        (("state1", "state0"), ("next_state0", "next_state1")),
        (("c_in", "h_in"), ("h_out", "c_out")),
        (("cell", "state"), ("stateN", "cell")),
        (("past it's", "past 1 key"), ("present 1 key", "present it's")),
    ],
)
def test_the_state_options_can_be_pasted(tmp_path, inputs, outputs):
    names = (inputs[0], "row", inputs[1]), (outputs[0], "scores", outputs[1])
    plan = snugfit.plan(path := stepper(tmp_path / "m.tflite", *names))
    state = offered(plan.summary())
    assert state == {outputs[0]: inputs[1], outputs[1]: inputs[0]}
    assert len(json.loads(plan.to_json())["models"][0]["inputs"]) == 3
    assert "--state" not in snugfit.plan(path, state=state).summary()


@pytest.mark.parametrize(
    ("inputs", "outputs"),
    [
        (("a", "row", "b"), ("c", "scores", "d")),
        (("input_0", "row", "input_1"), ("output_0", "scores", "output_1")),
        (("state", "row", "old_state"), ("next_state", "scores", "d")),
        (("a", "row", "b"), ("c", "next_row", "d")),
    ],
)
def test_unclear_pairs_are_not_guessed(tmp_path, inputs, outputs):
    summary = snugfit.plan(stepper(tmp_path / "m.tflite", inputs, outputs)).summary()
    assert not offered(summary)
    assert f"in case you feed them back: '{outputs[0]}', '{outputs[2]}'." in summary


def test_the_summary_names_an_alias_that_it_left_out(tmp_path):
    summary = snugfit.plan(stepper(tmp_path / "m.tflite", ["in:1", "b", "c"])).summary()
    assert "Left out the signature's 'in:1':" in summary


def test_more_ram_than_tflms_planner_comes_with_its_reason(tmp_path):
    net, _ = float_detector()
    summary = snugfit.plan(net.save(tmp_path / "m.tflite")).summary()
    assert re.search(r"Snugfit needs [\d,]+ more, but counts its kernels' scratch too", summary)
    net = Network()
    net.conv(net.conv(net.conv(net.input((1, 16, 16, 8)), 8), 8), 8)
    unshared = snugfit.plan(net.save(tmp_path / "m.tflite"), cpu="cortex-m4", optimize="none")
    assert re.search(r"Snugfit needs [\d,]+ more\n", unshared.summary())


def test_the_host_is_the_core_that_was_asked_for(tmp_path):
    plan = snugfit.plan(dense(tmp_path / "m.tflite"), board="adreno", cpu="cortex-a72")
    assert "cpu (cortex-a72)" in plan.summary()


@pytest.mark.slow
@pytest.mark.parametrize("cpu", on_cores("cortex-m0plus", "cortex-m4", "cortex-m55", "rv32imc"))
def test_the_codes_estimate_is_near_its_size(tmp_path, cpu):
    library = snugfit.compile(classifier(0, 24).save(tmp_path / "m.tflite"), cpu=cpu)
    library.write(tmp_path / "c")
    target = target_named(cpu)
    size = target.sizes(target.compile_plainly(tmp_path / "c/m.c", tmp_path / "m.o")).read_only
    estimate = json.loads(library.files["plan.json"])["estimated_code"]
    assert estimate == pytest.approx(size, rel=0.35)
    flash = library.plan.constants + estimate
    assert re.search(
        rf"Flash +{flash:,} bytes .* about {estimate:,} of code", library.plan.summary()
    )
