"""Faults that only show on another path or iteration."""

import pytest

from snugfit.checker import check
from snugfit.errors import UnsafePlanError
from snugfit.ir.program import Address
from snugfit.programs import FunctionBuilder, Program
from tests.checker.damage import moved, moved_onto, named


def layout_of(main):
    return Program(main).plan()._layout


def entry():
    main = FunctionBuilder("main")
    return main, main.input("x", 16), main.output("y", 16)


def test_a_value_that_the_next_iteration_needs():
    main, x, y = entry()
    with main.loop(2):
        early, late = main.buffer("early", 16), main.buffer("late", 16)
        main.kernel("first", reads=[x], writes=[early])
        main.kernel("second", reads=[early], writes=[late])
        main.kernel("third", reads=[late], writes=[y])
    with pytest.raises(UnsafePlanError, match=r"on another iteration, kernel 'first' reads .* 'x'"):
        check(moved_onto(layout_of(main), "late", "x"))


def test_a_value_that_an_outer_iteration_needs():
    main, x, y = entry()
    with main.loop(2):
        with main.loop(2):
            main.kernel("inner", reads=[x], writes=[y])
        main.kernel("after", writes=[main.buffer("late", 16)])
    with pytest.raises(UnsafePlanError, match="on another iteration, kernel 'inner'"):
        check(moved_onto(layout_of(main), "late", "x"))


@pytest.mark.parametrize("side", ["branch", "otherwise"])
def test_a_value_spoiled_on_one_side_of_a_branch(side):
    main, x, y = entry()
    with main.branch(x):
        main.kernel("left", writes=[main.buffer("branch", 16)])
    with main.otherwise():
        main.kernel("right", writes=[main.buffer("otherwise", 16)])
    main.kernel("after", reads=[x], writes=[y])
    with pytest.raises(UnsafePlanError, match="kernel 'after' reads byte 0 of 'x'"):
        check(moved_onto(layout_of(main), side, "x"))


def test_a_value_written_on_one_side_only():
    main, x, y = entry()
    with main.branch(x):
        main.kernel("maybe", writes=[y])
    with pytest.raises(UnsafePlanError, match=r"reads byte 0 of 'y' .* no value"):
        layout_of(main)


def test_a_value_written_by_a_loop_that_may_never_run():
    main, _, y = entry()
    with main.loop():
        main.kernel("maybe", writes=[y])
    with pytest.raises(UnsafePlanError, match="reads byte 0 of 'y'"):
        layout_of(main)


def test_scratch_holds_nothing():
    main, _, y = entry()
    scratch = main.buffer("scratch", 16)
    main.kernel("first", scratch=[scratch])
    main.kernel("second", reads=[scratch], writes=[y])
    with pytest.raises(UnsafePlanError, match="reads byte 0 of 'scratch'"):
        layout_of(main)


def test_threads_that_share_a_local():
    main, x, y = entry()
    with main.loop(4, parallel=True):
        main.kernel("work", reads=[x], writes=[y], scratch=[main.buffer("local", 16)])
    layout = layout_of(main)
    with pytest.raises(UnsafePlanError, match="threads of a parallel loop would share 'local'"):
        check(moved(layout, named(layout, "local"), Address("workspace", 64)))


def test_bytes_reused_within_a_parallel_loop():
    main, x, y = entry()
    a, b = main.buffer("a", 16), main.buffer("b", 16)
    with main.loop(4, parallel=True), main.loop(2):
        for buffer in (a, b):
            main.kernel("fill", reads=[x], writes=[buffer])
            main.kernel("use", reads=[buffer], writes=[y])
    with pytest.raises(UnsafePlanError, match="share bytes in a parallel loop"):
        check(moved_onto(layout_of(main), "b", "a"))


def test_an_unused_input_on_top_of_a_used_one():
    main = FunctionBuilder("main")
    main.input("unused", 16)
    main.kernel("copy", reads=[main.input("x", 16)], writes=[main.output("y", 16)])
    with pytest.raises(UnsafePlanError, match="the caller of 'main' reads byte 0 of 'unused'"):
        check(moved_onto(layout_of(main), "unused", "x"))
