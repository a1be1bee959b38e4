"""Regions for programs from other compilers."""

import pytest

from snugfit.board import Board, Device, Pool
from snugfit.errors import InputError
from snugfit.programs import FunctionBuilder, Program

BOARD = Board(
    (Device("cpu", "cortex-m55"), Device("npu", "ethos-u55-128")),
    tuple(Pool(name) for name in "abcd"),
)


def program(pools, unplanned=(), io="caller"):
    """The NPU's function has a buffer in each pool, and is passed the inputs and the output."""
    npu = FunctionBuilder("part", device="npu")
    first, second, result = npu.parameter("p", 10), npu.parameter("q", 20), npu.parameter("r", 8)
    buffers = {"weights": npu.constant("weights", bytes(40))}
    buffers |= {pool: npu.buffer(pool, 100, pools=[pool]) for pool in pools}
    on_chip = npu.buffer("table", 256, scope="local")
    scratch = [on_chip, *(buffers[pool] for pool in pools)]
    npu.kernel("run", reads=[first, second, buffers["weights"]], writes=[result], scratch=scratch)
    if unplanned:
        with npu.loop(2, parallel=True):
            own = {f"own{n}": npu.buffer(f"own{n}", size) for n, size in enumerate(unplanned)}
            npu.kernel("more", scratch=list(own.values()))
        buffers |= own

    main = FunctionBuilder("main")
    buffers |= {"x": main.input("x", 10), "y": main.input("y", 20), "z": main.output("z", 8)}
    held = main.buffer("held", 200, pools=["a"])
    main.kernel("before", writes=[held], scratch=[main.buffer("host's", 4, pools=["d"])])
    main.call(npu, buffers["x"], buffers["y"], buffers["z"])
    main.kernel("after", reads=[held])
    return Program(main, io=io).plan(BOARD, algorithm="greedy_by_size"), buffers


def test_each_pool_takes_the_next_region_and_buffers_keep_their_offsets():
    planned, buffers = program("abc")
    mapping = planned.ethosu_regions("npu")
    pools = {number: use.pool for number, use in mapping.regions.items()}
    assert pools == {0: "constants", 1: "a", 2: "b", 3: None, 4: None, 5: "c"}
    assert mapping.regions[1].size == planned.pools["a"]
    assert mapping.addresses[buffers["a"]] == (1, planned.slot(buffers["a"]).offset) == (1, 208)
    assert mapping.addresses.keys() == set(buffers.values())


def test_the_callers_tensors_lie_end_to_end():
    planned, buffers = program("a")
    mapping = planned.ethosu_regions("npu")
    assert [mapping.addresses[buffers[name]] for name in "xyz"] == [(3, 0), (3, 16), (4, 0)]
    assert (mapping.regions[3].size, mapping.regions[4].size) == (48, 16)


def test_pooled_inputs_are_in_their_pools_region():
    planned, buffers = program("a", io="pool")
    mapping = planned.ethosu_regions("npu")
    assert list(mapping.regions) == [0, 1]
    assert mapping.addresses[buffers["y"]] == (1, planned.slot(buffers["y"]).offset)


@pytest.mark.parametrize(("pools", "region"), [("", 1), ("a", 2), ("ab", 5)])
def test_unplanned_buffers_share_one_more_region(pools, region):
    planned, buffers = program(pools, unplanned=(17, 5))
    mapping = planned.ethosu_regions("npu")
    assert [mapping.addresses[buffers[f"own{n}"]] for n in (0, 1)] == [(region, 0), (region, 32)]
    assert mapping.regions[region] == (None, 48)


def test_fast_memory_keeps_pools_out_of_region_two():
    mapping = program("ab")[0].ethosu_regions("npu", fast_memory=True)
    assert 2 not in mapping.regions
    assert mapping.regions[5].pool == "b"


@pytest.mark.parametrize(
    ("pools", "unplanned", "fast_memory", "message"),
    [
        ("abcd", (), False, "needs 4 regions, for a, b, c, d, but has only 3"),
        ("abc", (8,), False, "needs 4 regions, for a, b, c, the buffers that have no fixed"),
        ("abc", (), True, "has only 2 beside its fast memory"),
        ("a", (None,), False, "'own0' needs a size"),
    ],
)
def test_what_has_no_region_is_a_clear_error(pools, unplanned, fast_memory, message):
    with pytest.raises(InputError, match=message):
        program(pools, unplanned)[0].ethosu_regions("npu", fast_memory=fast_memory)
