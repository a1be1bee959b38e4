"""The summary names the options that would save a third of the RAM."""

import re

import pytest

import snugfit
from snugfit.errors import DoesNotFitError
from tests.ports.models import image_to_image, widening
from tests.support.tflite_builder import Network

OPTIONS = {
    "--quantized-io": {"quantized_io": True},
    "--channels-last": {"channels_last": True},
    "--stream-input": {"stream_input": True},
    "--stream-output": {"stream_output": True},
    "--io caller": {"io": "caller"},
}


def hints(plan):
    lines = re.findall(r"^With (.*), RAM would be ([\d,]+) bytes", plan.summary(), re.MULTILINE)
    return {options: int(ram.replace(",", "")) for options, ram in lines}


def true_hints(*paths, **options):
    ram = snugfit.plan(*paths, **options).ram
    rams = {flag: snugfit.plan(*paths, **options | more).ram for flag, more in OPTIONS.items()}
    return {flag: less for flag, less in rams.items() if 3 * less <= 2 * ram}


@pytest.fixture
def plans(monkeypatch):
    """Has an entry for each time that models are scheduled."""
    made, choose = [], snugfit.selection.choose
    monkeypatch.setattr("snugfit.selection.choose", lambda *a: made.append(1) or choose(*a))
    return made


@pytest.mark.parametrize("goal", ["ram", "speed"])
def test_each_option_that_saves_a_third_is_named_with_its_true_figure(goal, tmp_path):
    wide, narrow = widening(tmp_path, name="wide"), widening(tmp_path, (16, 2), name="narrow")
    named = set()
    for paths in ([wide], [narrow], [wide, narrow], [image_to_image(tmp_path, shape="1,3,40,6")]):
        expected = true_hints(*paths, optimize=goal)
        assert hints(snugfit.plan(*paths, optimize=goal)) == expected
        named |= expected.keys()
    assert named >= OPTIONS.keys() - {"--channels-last"}


def test_a_combination_is_named_where_no_option_is_enough(tmp_path):
    """The output takes the input's place, so either alone saves nothing. A pin bars --io caller."""
    net = Network(0)
    x, gain = net.input((1, 64, 8, 4)), net.input((1, 1, 1, 1), name="gain")
    net.conv(net.mul(x, gain), 5)
    path, options = net.save(tmp_path / "m.tflite"), {"pins": {"gain": "workspace"}}
    ram = snugfit.plan(path, stream_input=True, stream_output=True, **options).ram
    assert hints(snugfit.plan(path, **options)) == {"--stream-input --stream-output": ram}


def test_an_option_that_would_be_refused_is_not_named(tmp_path):
    plan = snugfit.plan(widening(tmp_path, (16, 2)), keep_inputs=["x"], pins={"y": "workspace"})
    assert hints(plan) == {}


def test_only_the_summary_plans_again_and_only_once(tmp_path, plans):
    library = snugfit.compile(widening(tmp_path))
    assert len(plans) == 1
    assert library.plan.summary() == library.plan.summary()
    assert len(plans) == 1 + len(hints(library.plan))


def test_small_ports_rule_out_all_options_without_a_plan(tmp_path, plans):
    net = Network(0)
    x = net.conv(net.input((1, 4, 4, 1)), 64)
    net.mean(net.mul(x, net.mean(x, keep_dims=True)))
    assert hints(snugfit.plan(net.save(tmp_path / "m.tflite"))) == {}
    assert len(plans) == 1


def test_a_model_that_does_not_fit_is_told_of_the_options_that_apply(tmp_path):
    with pytest.raises(DoesNotFitError, match=r"--stream-input, --stream-output\.$"):
        snugfit.plan(widening(tmp_path), ram=2000)
