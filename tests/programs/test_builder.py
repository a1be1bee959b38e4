import pytest

from snugfit.errors import InputError
from snugfit.programs import FunctionBuilder, Program, Region


@pytest.fixture
def main():
    return FunctionBuilder("main")


def test_a_buffer_ends_with_its_block(main):
    with main.loop(2):
        local = main.buffer("local", 4)
    with pytest.raises(InputError, match="'local' is not declared at this point of 'main'"):
        main.kernel("late", writes=[local])


def test_a_buffer_of_another_function(main):
    with pytest.raises(InputError, match="pass it as a parameter"):
        main.kernel("work", writes=[FunctionBuilder("other").buffer("theirs", 4)])


@pytest.mark.parametrize(("size", "alignment"), [(-1, 1), (4, 0), (4, 12)])
def test_impossible_sizes_and_alignments(main, size, alignment):
    with pytest.raises(InputError, match="powers of two"):
        main.buffer("b", size, alignment=alignment)


def test_a_region_outside_its_buffer(main):
    with pytest.raises(InputError, match="4 bytes at offset 2 are not within 'b'"):
        main.kernel("work", writes=[Region(main.buffer("b", 4), 2, 4)])


def test_arguments_must_match(main):
    callee = FunctionBuilder("callee")
    callee.parameter("p", 8)
    with pytest.raises(InputError, match="takes 1 buffers, not 0"):
        main.call(callee)
    with pytest.raises(InputError, match="takes 8 bytes as 'p', but 'small' has 4"):
        main.call(callee, main.buffer("small", 4))


def test_recursion_cannot_be_written(main):
    other = FunctionBuilder("other")
    other.call(main)
    with pytest.raises(InputError, match="cannot be changed"):
        main.call(other)
    with pytest.raises(InputError, match="cannot call itself"):
        other.call(other)


def test_otherwise_needs_a_branch(main):
    with pytest.raises(InputError, match="right after branch"), main.otherwise():
        pass


def test_an_entry_has_no_parameters(main):
    main.parameter("p", 4)
    with pytest.raises(InputError, match="declare inputs and outputs"):
        Program(main)


def tower(levels, calls):
    function = FunctionBuilder("leaf")
    function.kernel("work")
    for level in range(levels):
        callee, function = function, FunctionBuilder(f"level{level}")
        for _ in range(calls):
            function.call(callee)
    return function


@pytest.mark.parametrize(("levels", "calls"), [(60, 2), (101, 1)])
def test_calls_that_multiply_or_nest_past_the_limits(levels, calls):
    with pytest.raises(InputError, match="passes the limit"):
        tower(levels, calls)


def test_the_deepest_nesting_allowed_plans_and_prints():
    assert str(Program(tower(100, 1)).plan()).count("function ") == 101


def test_one_pool_may_be_named_without_a_list(main):
    local = main.buffer("local", 4, pools="workspace")
    weights = main.constant("weights", bytes(4), pools="constants")
    main.kernel("fill", reads=[weights], writes=[local])
    assert Program(main).plan().pools == {"workspace": 4, "constants": 4}
