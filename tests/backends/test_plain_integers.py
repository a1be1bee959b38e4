"""Arithmetic and casts of integers without a scale, against Python's integers and NumPy."""

import itertools
import operator
import subprocess

import numpy as np
import pytest

import snugfit
from snugfit.backends.cpu.kernels import FOLDER
from snugfit.ir.operations import Arithmetic, Cast, Clamp, Elementwise
from snugfit.verification.targets import target_named
from tests.backends.any_schedule import KERNEL_FILES, unread_results
from tests.backends.side_by_side import TABLES, Operations, random_values
from tests.support.builds import SANITIZED, builds, cpu_of, run_built
from tests.support.tflite_builder import Network

TYPES = [f"{sign}int{bits}" for bits in (8, 16, 32, 64) for sign in ("", "u")]
COMPARISONS = ["EQUAL", "NOT_EQUAL", "LESS", "LESS_EQUAL", "GREATER", "GREATER_EQUAL"]
DEFINITIONS = {
    Arithmetic.ADD: operator.add,
    Arithmetic.SUBTRACT: operator.sub,
    Arithmetic.MULTIPLY: operator.mul,
    Arithmetic.MAXIMUM: max,
    Arithmetic.MINIMUM: min,
    Arithmetic.SQUARED_DIFFERENCE: lambda x, y: (x - y) ** 2,
    Arithmetic.PRELU: lambda x, y: x * y if x < 0 else x,
    Arithmetic.DIVIDE: lambda x, y: abs(x) // abs(y) * (1 if (x < 0) == (y < 0) else -1),
    Arithmetic.FLOOR_DIVIDE: operator.floordiv,
    Arithmetic.FLOOR_MODULO: operator.mod,
    Arithmetic.POWER: lambda x, y: pow(x, y, 2**64) if y >= 0 or abs(x) == 1 else 0,
}
CODES = {
    "ADD": Arithmetic.ADD,
    "SUB": Arithmetic.SUBTRACT,
    "MUL": Arithmetic.MULTIPLY,
    "MAXIMUM": Arithmetic.MAXIMUM,
    "SQUARED_DIFFERENCE": Arithmetic.SQUARED_DIFFERENCE,
    "DIV": Arithmetic.DIVIDE,
    "FLOOR_DIV": Arithmetic.FLOOR_DIVIDE,
    "FLOOR_MOD": Arithmetic.FLOOR_MODULO,
    "POW": Arithmetic.POWER,
}


def edges(dtype):
    """Without 0, so that each can be a divisor."""
    limits = np.iinfo(dtype)
    numbers = [limits.min, limits.max, limits.max - 1, *range(max(limits.min, -3), 4), 100]
    return np.array([n for n in numbers if n], dtype)


def wrapped(arithmetic, left, right):
    pairs = np.broadcast(left, right)
    exact = [DEFINITIONS[arithmetic](int(x), int(y)) % 2**64 for x, y in pairs]
    return np.array(exact, np.uint64).astype(left.dtype).reshape(pairs.shape)


def test_results_wrap_and_are_then_clamped(tmp_path):
    operations = Operations()
    for dtype in TYPES:
        left, right = edges(dtype).reshape(-1, 1), edges(dtype)
        with_zero = np.vstack([left, np.zeros((1, 1), dtype)])
        for arithmetic in DEFINITIONS:
            pair = (
                [left, with_zero.ravel()] if arithmetic is Arithmetic.POWER else [with_zero, right]
            )
            operations.add(Elementwise(arithmetic), pair, wrapped(arithmetic, *pair))
        for name in COMPARISONS:
            expected = getattr(np, name.lower())(left, right)
            operations.add(Elementwise(Arithmetic[name]), [left, right], expected)
        for arithmetic in (Arithmetic.SUBTRACT, Arithmetic.DIVIDE):
            results = wrapped(arithmetic, left, right)
            for clamp, expected in (
                (Clamp(high=6), np.minimum(results, 6)),
                (Clamp(low=2), np.maximum(results, 2)),
                (Clamp(2, 6), results.clip(2, 6)),
            ):
                operations.add(Elementwise(arithmetic, clamp), [left, right], expected)
    operations.assert_as_expected(tmp_path)


def test_lines_of_odd_and_even_length(tmp_path):
    operations, random = Operations(), np.random.default_rng(1)
    for dtype, n in itertools.product(TYPES, [1, 2, 3, 6, 7]):
        whole = (3, 2, n)
        for shapes in ((whole, whole), (whole, (n,)), (whole, (1,)), ((2, 1), whole), ((n,), (n,))):
            left, right = (random_values(random, shape, dtype) | 1 for shape in shapes)
            for arithmetic in (Arithmetic.SUBTRACT, Arithmetic.FLOOR_MODULO):
                expected = wrapped(arithmetic, left, right)
                operations.add(Elementwise(arithmetic), [left, right], expected)
            operations.add(Elementwise(Arithmetic.LESS), [left, right], left < right)
        values = random_values(random, (5, n), dtype)
        for target in TYPES:
            operations.add(Cast(), [values], values.astype(target))
    operations.assert_as_expected(tmp_path)


def add_pair(net, code, left, right, **options):
    dtype = "bool" if code in COMPARISONS else left.dtype
    output = net.tensor(np.broadcast_shapes(left.shape, right.shape), dtype)
    net.operator(code, [left, right], [output], TABLES.get(code), **options)


def add_cast(net, source, dtype):
    net.operator("CAST", [source], [net.tensor(source.shape, dtype)], None)


def unscaled(net, shape, dtype):
    net.inputs.append(net.tensor(shape, dtype))
    return net.inputs[-1]


@pytest.mark.parametrize(
    "build",
    builds(
        [SANITIZED, "gcc cortex-m0plus -O2"],
        ["gcc cortex-m4 -O2", "gcc cortex-m55 -O3", "clang cortex-m4 -Os"],
    ),
)
def test_overflows_are_defined_in_every_build(build, tmp_path):
    net, values, expected = Network(), [], []
    for dtype in TYPES:
        left, right = edges(dtype).reshape(-1, 1), edges(dtype)
        x, y = (unscaled(net, each.shape, dtype) for each in (left, right))
        values += [left, right]
        for code, arithmetic in CODES.items():
            add_pair(net, code, x, y)
            expected.append(wrapped(arithmetic, left, right))
        # One of each size, since the caller's stack grows with the square of the outputs.
        for target in TYPES[::2]:
            add_cast(net, y, target)
            expected.append(right.astype(target))
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    library = snugfit.compile(path, cpu=cpu_of(build), optimize="none")
    assert run_built(library, [values], build, tmp_path) == b"".join(map(bytes, expected))


@pytest.mark.parametrize(
    ("code", "left", "right"),
    [("DIV", np.uint8([7]), np.uint8([0])), ("POW", np.int16([0]), np.int16([-1]))],
)
def test_a_division_by_zero_fails_the_run(code, left, right, tmp_path):
    net = Network()
    add_pair(net, code, *(unscaled(net, (1,), x.dtype.name) for x in (left, right)))
    library = snugfit.compile(net.save(tmp_path / "model.tflite"))
    with pytest.raises(subprocess.CalledProcessError, match="exit status 3"):
        run_built(library, [[left, right]], SANITIZED, tmp_path)


def test_casts_in_a_pool_too_small_for_wider_types_build_without_warnings(tmp_path):
    net = Network()
    add_cast(net, unscaled(net, (1,), "int16"), "uint16")
    add_cast(net, net.operators[-1].outputs[0], "int16")
    library = snugfit.compile(net.save(tmp_path / "model.tflite"))
    value = np.int16([-2])
    assert run_built(library, [[value]], "gcc host -O2 -Wall -Werror", tmp_path) == bytes(value)


@pytest.mark.needs_arm
@pytest.mark.parametrize("kernel", ["arithmetic_plain_int32", "divide_plain_int32", "cast_plain"])
def test_narrow_types_need_no_library_for_64_bits(kernel, tmp_path):
    target, source = target_named("cortex-m0plus"), KERNEL_FILES[f"{kernel}.c"]
    built = target.compile_plainly(source, tmp_path / "kernel.o", f"-I{FOLDER}").read_bytes()
    assert b"__aeabi_idivmod" in built
    assert b"__aeabi_l" not in built
    assert b"__aeabi_ul" not in built


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("cpu", ["cortex-m4", "cortex-m55"])
@pytest.mark.parametrize("case", ["ADD", "MAXIMUM", "LESS", "DIV", "FLOOR_MOD", "casts"])
@pytest.mark.parametrize("shapes", [[(200,), (1,)], [(1, 4, 20, 3), (3,)]])
def test_estimates_are_within_a_fifth_of_the_modelled_cycles(shapes, case, cpu, tmp_path):
    net = Network(1)
    # Several layers, since GCC specializes a kernel with one caller to its table.
    for dtype in ("int8", "uint32", "int64"):
        left, right = (unscaled(net, shape, "int32") for shape in shapes)
        if case == "casts":
            add_cast(net, left, dtype)
        else:
            add_pair(net, case, left, right)
    path = net.save(tmp_path / "model.tflite", unread_results(net))
    modelled = snugfit.verify(path, cpu=cpu, runs=1, reference=False).cycles
    assert snugfit.plan(path, cpu=cpu).cycles == pytest.approx(modelled, rel=0.2)
