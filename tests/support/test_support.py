"""Other tests prove little if these tools make dead networks or cut in the wrong place."""

import numpy as np
import pytest

from tests.support.random_networks import Features, random_network
from tests.support.reference import cut, operator_count, random_inputs, run_tflm


@pytest.mark.needs_tflm
@pytest.mark.parametrize("dtype", ["int8", "float32"])
def test_random_networks_run_in_tflm_and_stay_lively(dtype):
    commonest_shares = []
    for seed in range(60):
        network = random_network(seed, dtype=dtype)
        model = network.to_bytes()
        outputs = run_tflm(model, random_inputs(model))
        assert [each.shape for each in outputs] == [each.shape for each in network.outputs]
        commonest_shares += [
            np.unique(each, return_counts=True)[1].max() / each.size
            for each in outputs
            if each.size >= 16
        ]
    assert np.quantile(commonest_shares, 0.9) < 0.7


@pytest.mark.needs_tflm
def test_a_cut_model_gives_the_inner_tensor():
    network = random_network(3).network
    model = network.to_bytes()
    inputs = random_inputs(model)
    assert operator_count(model) > 3
    for index, operator in enumerate(network.operators):
        expected = run_tflm(network.to_bytes(operator.outputs), inputs)
        assert operator_count(cut(model, index)) == index + 1
        np.testing.assert_array_equal(run_tflm(cut(model, index), inputs), expected)


def test_a_seed_decides_the_file():
    assert random_network(5).to_bytes() == random_network(5).to_bytes()
    assert random_network(5).to_bytes() != random_network(6).to_bytes()


def test_features_switch_off():
    networks = [random_network(seed, Features.only()).network for seed in range(20)]
    codes = {operator.code for network in networks for operator in network.operators}
    assert codes == {"CONV_2D", "DEPTHWISE_CONV_2D"}
