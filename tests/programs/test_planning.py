"""Liveness, candidates and binding, with a test for each thing that TVM's planner got wrong."""

import json
import textwrap

import pytest

from snugfit.board import Board, Device, Pool, PoolKind, Speed
from snugfit.errors import DoesNotFitError, InputError
from snugfit.programs import FunctionBuilder, Program, Region

TWO_DEVICES = (Device("cpu", "portable"), Device("npu", "portable"))


def entry(size=16):
    main = FunctionBuilder("main")
    return main, main.input("x", size), main.output("y", size)


def share_bytes(planned, a, b):
    one, other = planned.slot(a), planned.slot(b)
    apart = one.offset + a.size <= other.offset or other.offset + b.size <= one.offset
    return one.pool == other.pool and not apart


def test_it_prints_before_and_after():
    scale = FunctionBuilder("scale")
    source, target = scale.parameter("source", 32), scale.parameter("target", 32)
    factors = scale.constant("factors", bytes(4))
    with scale.loop(2):
        scale.kernel("multiply", reads=[source, factors], writes=[Region(target, 0, 16)])
    scale.kernel("clear", writes=[Region(target, 16, 16)])
    main, x, y = entry(32)
    middle = main.buffer("middle", 32)
    main.call(scale, x, middle)
    main.kernel("sort", reads=[middle], writes=[y], scratch=[main.buffer("heap", None)])
    program = Program(main, io="caller")

    text = """\
        function scale(source: [32], target: [32]{pools}):
          factors = {factors}
          loop 2:
            multiply on cpu: reads source, factors; writes target[0:16]
          clear on cpu: writes target[16:32]

        function main(x: [32], y: [32]{main_pools}):
          middle = {middle}
          call scale(x, middle{pools})
          heap = allocate tensor [?]
          sort on cpu: reads middle; writes y; scratch heap
          return y"""
    assert str(program) == textwrap.dedent(text).format(
        pools="", main_pools="", factors="allocate constant [4]", middle="allocate tensor [32]"
    )
    assert str(program.plan()) == textwrap.dedent(text).format(
        pools=", @constants",
        main_pools=", @constants, @workspace",
        factors="@constants + 0  # constant [4]",
        middle="@workspace + 0  # tensor [32]",
    )


def test_an_input_may_die_midway_through_its_consumer():
    callee = FunctionBuilder("callee")
    source, target = callee.parameter("source", 64), callee.parameter("target", 64)
    padded = callee.buffer("padded", 64)
    callee.kernel("pad", reads=[source], writes=[padded])
    callee.kernel("convolve", reads=[padded], writes=[target])
    main, x, y = entry(64)
    main.call(callee, x, y)
    assert Program(main).plan().pools == {"workspace": 128}


def test_a_function_called_twice_frees_its_locals_between_the_calls():
    callee = FunctionBuilder("callee")
    value = callee.parameter("value", 16)
    local = callee.buffer("local", 1024)
    callee.kernel("work", reads=[value], writes=[value], scratch=[local])
    main, x, y = entry()
    main.call(callee, x)
    between = main.buffer("between", 1024)
    main.kernel("middle", reads=[x], writes=[y], scratch=[between])
    main.call(callee, y)
    assert share_bytes(Program(main).plan(), local, between)


def test_a_buffer_carried_between_outer_iterations_survives_the_whole_nest():
    main, x, y = entry()
    carried = main.buffer("carried", 256)
    main.kernel("start", reads=[x], writes=[carried])
    with main.loop(3):
        with main.loop(3):
            main.kernel("accumulate", reads=[carried], writes=[carried, y])
        late = main.buffer("late", 256)
        main.kernel("afterwards", scratch=[late])
    assert not share_bytes(Program(main).plan(), carried, late)


def test_the_locals_of_a_loop_share_bytes():
    main, x, y = entry()
    with main.loop(3):
        first, second = main.buffer("first", 256), main.buffer("second", 256)
        main.kernel("one", reads=[x], writes=[y], scratch=[first])
        main.kernel("two", reads=[x], writes=[y], scratch=[second])
    assert share_bytes(Program(main).plan(), first, second)


def test_exclusive_branches_share_bytes():
    main, x, y = entry()
    with main.branch(x):
        main.kernel("one", writes=[y], scratch=[first := main.buffer("first", 256)])
    with main.otherwise():
        main.kernel("two", writes=[y], scratch=[second := main.buffer("second", 256)])
    assert share_bytes(Program(main).plan(), first, second)


def test_nothing_within_a_parallel_loop_is_planned_however_deep():
    callee = FunctionBuilder("callee")
    callee.kernel("work", scratch=[in_callee := callee.buffer("in_callee", 64)])
    main, x, y = entry()
    main.call(callee)
    with main.loop(4, parallel=True), main.loop(8):
        table = main.constant("table", b"abcd")
        nested = main.buffer("nested", 64)
        main.kernel("work", reads=[x, table], writes=[y], scratch=[nested])
        main.call(callee)
    planned = Program(main).plan()
    assert planned.slot(nested) is None
    assert planned.slot(in_callee) is None
    assert planned.constant_pool("constants") == b"abcd"


def test_unknown_sizes_and_other_scopes_stay_dynamic_and_unused_buffers_are_placed():
    main, x, y = entry()
    unknown, local = main.buffer("unknown", None), main.buffer("local", 64, scope="shared")
    unused = main.buffer("unused", 16)
    main.kernel("work", reads=[x], writes=[y], scratch=[unknown, local])
    planned = Program(main).plan()
    assert [buffer["id"] for buffer in json.loads(planned.to_json())["unplaced"]] == [
        "unknown",
        "local",
    ]
    assert planned.slot(unused).pool == "workspace"
    assert planned.pools == {"workspace": 32}


def handed_to_the_npu():
    npu = FunctionBuilder("npu_part", device="npu")
    npu.kernel("run", reads=[npu.parameter("source", 64)])
    main, x, y = entry()
    handed = main.buffer("handed", 64)
    main.kernel("prepare", reads=[x], writes=[handed, y])
    main.call(npu, handed)
    return Program(main), x, handed


def test_a_buffer_goes_where_every_function_that_uses_it_can_reach():
    program, x, handed = handed_to_the_npu()
    planned = program.plan(Board(TWO_DEVICES, (Pool("dtcm", devices=("cpu",)), Pool("sram"))))
    assert (planned.slot(x).pool, planned.slot(handed).pool) == ("dtcm", "sram")
    assert planned.pool_parameters("main") == ("dtcm", "sram")
    assert planned.pool_parameters("npu_part") == ()


def test_no_pool_in_common_is_explained():
    pools = (Pool("dtcm", devices=("cpu",)), Pool("own", devices=("npu",)))
    with pytest.raises(InputError, match=r"no pool can hold 'handed'.* cpu and npu"):
        handed_to_the_npu()[0].plan(Board(TWO_DEVICES, pools))


def test_an_unknown_device_is_explained():
    with pytest.raises(InputError, match="used on 'npu', which the board lacks"):
        handed_to_the_npu()[0].plan()


def test_a_buffers_own_candidates_win_and_unused_pools_vanish():
    main, x, y = entry()
    pinned = main.buffer("pinned", 64, pools=["slow", "fast"])
    main.kernel("work", reads=[x], writes=[y], scratch=[pinned])
    board = Board(workspace_pools=(Pool("fast"), Pool("slow"), Pool("idle")))
    assert Program(main).plan(board, algorithm="greedy_by_size").pools == {"fast": 32, "slow": 64}


def test_identical_constants_are_stored_once():
    main, x, y = entry()
    tables = [
        main.constant(name, data)
        for name, data in (("a", b"1" * 16), ("b", b"2" * 16), ("c", b"1" * 16))
    ]
    main.kernel("work", reads=[x, *tables], writes=[y])
    planned = Program(main).plan()
    assert planned.slot(tables[0]) == planned.slot(tables[2]) != planned.slot(tables[1])
    assert planned.pools["constants"] == 32


def test_the_most_accessed_bytes_get_the_fast_memory():
    main, x, y = entry()
    cold, hot = main.constant("cold", b"1" * 1024), main.constant("hot", b"2" * 768)
    main.kernel("once", reads=[x, cold], writes=[y])
    with main.loop(100):
        main.kernel("often", reads=[hot], writes=[y])
    fast = Pool("itcm", PoolKind.CONSTANT, 1024, speed=Speed(read_bandwidth=8))
    slow = Pool("flash", PoolKind.CONSTANT, speed=Speed(read_bandwidth=4, read_latency=6))
    planned = Program(main).plan(Board(constant_pools=(fast, slow)))
    assert (planned.slot(hot).pool, planned.slot(cold).pool) == ("itcm", "flash")


def test_entries_share_one_workspace():
    def sized(name, size):
        function = FunctionBuilder(name)
        function.kernel(
            "copy", reads=[function.input("x", size)], writes=[function.output("y", size)]
        )
        return function

    assert Program(sized("a", 64), sized("b", 256)).plan().pools == {"workspace": 512}


def test_a_program_that_does_not_fit_names_its_peak():
    main, x, y = entry(64)
    main.kernel("big", reads=[x], writes=[y], scratch=[main.buffer("work", 256)])
    with pytest.raises(DoesNotFitError) as error:
        Program(main).plan(Board(workspace_pools=(Pool("sram", capacity=300),)))
    for fact in (
        "'sram'",
        "384 bytes needed",
        "300 available",
        "84 missing",
        "impossible",
        "'big'",
    ):
        assert fact in str(error.value)
