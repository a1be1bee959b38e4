"""Pools that refuse a model's inputs and outputs."""

import json

import pytest

import snugfit
from snugfit.board import Board, Pool
from snugfit.errors import DoesNotFitError, InputError
from tests.support.random_networks import random_network
from tests.support.tflite_builder import Network

BOARD = Board(workspace_pools=(Pool("tcm", capacity=1 << 20, io=False), Pool("sram")))


@pytest.fixture
def model(tmp_path):
    """Its input and its output each share their bytes with a reshaped tensor."""
    net = Network()
    x = net.reshape(net.input((1, 192), name="image"), (1, 8, 8, 3))
    net.reshape(net.conv(net.conv(x, 16, name="inner"), 2), (1, 128), name="scores")
    return net.save(tmp_path / "m.tflite")


def pools_of(plan):
    return {buffer["id"]: buffer["pool"] for buffer in json.loads(plan.to_json())["buffers"]}


def port_pools(plan):
    entry, addresses = plan._planned.models[0].entry, plan._planned.layout.program.addresses
    return {addresses[buffer].base for buffer in entry.inputs + entry.outputs}


def test_only_inputs_and_outputs_keep_out(model):
    pools = pools_of(snugfit.plan(model, board=BOARD))
    assert [pools[name] for name in ("image", "inner", "scores")] == ["sram", "tcm", "sram"]


def test_a_pin_overrides_it(model):
    pools = pools_of(snugfit.plan(model, board=BOARD, pins={"image": "tcm"}))
    assert (pools["image"], pools["scores"]) == ("tcm", "sram")


@pytest.mark.parametrize("optimize", ["ram", "speed", "none"])
@pytest.mark.parametrize("seed", range(4))
def test_random_networks_keep_to_it(tmp_path, seed, optimize):
    path = random_network(seed).save(tmp_path / "m.tflite")
    assert port_pools(snugfit.plan(path, board=BOARD, optimize=optimize)) == {"sram"}


def test_a_limit_on_ram_leaves_them_room(model):
    least = snugfit.plan(model, cpu="cortex-m7").ram
    assert port_pools(snugfit.plan(model, board="stm32h743", ram=least)) == {"ram_d1"}


def test_they_never_overflow_into_it(model):
    board = Board(workspace_pools=(Pool("tcm", io=False), Pool("sram", capacity=100)))
    with pytest.raises(DoesNotFitError, match="sram"):
        snugfit.plan(model, board=board)


def test_some_pool_must_take_them():
    with pytest.raises(InputError, match="no pool is left for inputs and outputs"):
        Board(workspace_pools=(Pool("tcm", io=False), Pool("dma", reserved=True)))
