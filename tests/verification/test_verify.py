"""Verification passes right libraries, and blames the right layer of a damaged one."""

import re
from dataclasses import replace

import numpy as np
import pytest

import snugfit
from snugfit import codegen
from snugfit.board import Board, Pool, PoolKind
from snugfit.errors import InputError
from snugfit.ir.launch import Launch
from snugfit.ir.program import Allocate, Program
from snugfit.verification import library, verify
from snugfit.verification.comparison import Reference, first_mismatch
from snugfit.verification.expectation import expect
from snugfit.verification.judgement import judge
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

M4 = pytest.param("cortex-m4", marks=pytest.mark.needs_arm)
M55 = pytest.param("cortex-m55", marks=pytest.mark.needs_arm)


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    net = Network(seed=3)
    x = net.input((1, 24, 5, 4), name="image")
    for name in ("first", "second", "third"):
        x = net.conv(x, 8, name=name)
    return net.save(tmp_path_factory.mktemp("model") / "m.tflite")


@pytest.fixture(scope="module")
def expected(model):
    return expect(plan_models(model, optimize="none"), runs=2)


@pytest.fixture
def plan(model):
    return plan_models(model, optimize="none")


@pytest.fixture
def rewrite(monkeypatch, expected):
    """Changes the generated files from here on. The references have been made already."""

    def rewrite(pattern, replacement):
        def emit(plan, probe=False):
            files = original(plan, probe)
            changed = {name: re.sub(pattern, replacement, text) for name, text in files.items()}
            assert probe or changed != files, f"nothing matches {pattern}"
            return changed

        original = codegen.emit
        monkeypatch.setattr(codegen, "emit", emit)

    return rewrite


@pytest.fixture
def after_second_layer(rewrite, plan):
    """Adds C to that layer's kernel call. {name} stands for a tensor's address."""

    def add(statement):
        number = max(
            number
            for number, step in enumerate(plan.layout.steps)
            if isinstance(step.statement, Launch) and step.statement.source.name == "second"
        )
        # The sanitizer would not check an access that the compiler can see is inside the pool.
        opaque = "(volatile uint8_t *volatile){m_workspace_pool}"
        pointers = {
            buffer.tensor.name: f"({opaque} + {address.offset})"
            for buffer, address in plan.layout.program.addresses.items()
            if buffer.tensor
        }
        rewrite(rf"\(&m_step{number},[^;]*;", lambda call: call[0] + statement.format(**pointers))

    return add


@pytest.mark.parametrize("target", ["host", M4, M55])
def test_a_right_library(model, expected, target):
    plan = plan_models(model)
    assert any(step.stream for step in plan.layout.steps)
    result = judge(plan, expected, target=target)
    assert result.ok, result.summary()
    assert (result.layers, result.ram) == (3, plan.layout.ram)
    assert f"Verified on {target}: 3 layers over 2 runs" in result.summary()
    if target == "host":
        assert (result.stack, result.flash, result.instructions) == (None, None, None)
        return
    assert 0 < result.stack < 1024
    assert plan.layout.constants < result.flash < plan.layout.constants + 8192
    by_layer = result.instructions_by_layer
    assert [source.name for source in by_layer] == ["first", "second", "third"]
    assert sum(by_layer.values()) == pytest.approx(result.instructions, rel=0.02)
    _, first, *_, total = lines = result.profile().splitlines()
    assert (len(lines), total.split()[-1]) == (6, "all")
    assert list(result.cycles_by_layer) == list(by_layer)
    cycles, products = result.cycles_by_layer[next(iter(by_layer))], 24 * 5 * 8 * 3 * 3 * 4
    assert first.split()[2:4] == [f"{products:,}", f"{cycles / products:.2f}"]


@pytest.mark.parametrize("cpu", ["portable", M4])
def test_the_command_line_profiles_only_on_a_core(command, model, cpu):
    options = ("--cpu", cpu, "--runs", 1, "--no-reference", "--profile")
    status, printed = command("verify", model, *options)
    assert status == 0
    assert ("Per MAC" in printed.out) == (cpu != "portable")
    assert ("counts no instructions" in printed.err) == (cpu == "portable")


BOARD = Board(
    workspace_pools=(Pool("fast", capacity=300, section=".fast"), Pool("slow", external=True)),
    constant_pools=(
        Pool("near", PoolKind.CONSTANT, capacity=600, external=True),
        Pool("far", PoolKind.CONSTANT, section=".far"),
    ),
)


@pytest.mark.parametrize("target", ["host", M4])
@pytest.mark.parametrize(
    "options",
    [
        {"io": "caller", "name": "harness"},
        {"board": BOARD, "keep_inputs": ["image"]},
        {"stream_input": True},
    ],
    ids=["caller", "pools", "streamed"],
)
def test_each_form_of_the_interface(model, expected, options, target):
    result = judge(plan_models(model, **options), expected, target=target)
    assert result.ok, result.summary()


@pytest.mark.parametrize("target", ["host", M4])
def test_state_in_a_section_starts_as_junk(tmp_path, rewrite, target):
    net = Network(seed=6)
    x, total = (net.input((4,), "float32", name=name) for name in ("x", "total"))
    outputs = [net.add(x, total, name="next"), net.mul(x, total)]
    path = net.save(tmp_path / "m.tflite", outputs)
    options = {"state": {"next": "total"}}
    expected = expect(plan_models(path, optimize="none", **options), runs=2, reference=False)
    board = Board(workspace_pools=(Pool("fast", section=".fast"),))
    plan = plan_models(path, board=board, **options)
    assert judge(plan, expected, target=target).problems == ()
    rewrite(r"if \(.*\) m_reset\(\);", "")
    assert judge(plan, expected, target=target).mismatch.run == 0


def test_models_that_share_a_workspace(model, tmp_path):
    net = Network(seed=4)
    net.fully_connected(net.input((1, 7), "float32"), 3)
    both = (model, net.save(tmp_path / "other.tflite"))
    baseline = plan_models(*both, optimize="none")
    result = verify(plan_models(*both), baseline)
    assert (result.problems, result.layers) == ((), 4)


@pytest.mark.parametrize("target", ["host", M4])
def test_a_wrong_kernel(plan, expected, after_second_layer, target):
    after_second_layer("{second}[43] ^= 4;")
    result = judge(plan, expected, target=target)
    mismatch = result.mismatch
    assert (result.ok, result.failure) == (False, None)
    assert (mismatch.operator.index, mismatch.tensor.name) == (1, "second")
    assert (mismatch.elements, mismatch.largest, mismatch.first) == (1, 4, (0, 1, 0, 3))
    assert "operator 1 (CONV_2D 'second')" in result.summary()


@pytest.mark.parametrize(
    ("where", "target"),
    [
        ("defined __OPTIMIZE__ && !defined __SANITIZE_ADDRESS__", "host"),
        ("!defined __STRICT_ANSI__", "host"),
        pytest.param("!defined __STRICT_ANSI__", *M4.values, marks=M4.marks),
    ],
)
def test_a_library_that_is_wrong_only_as_it_ships(plan, after_second_layer, where, target):
    after_second_layer(f"\n#if {where}\nfor (int n = 0; n < 99; ++n) {{second}}[n] ^= 64;\n#endif")
    # The baseline has the same code, and must not go wrong with it.
    result = judge(plan, expect(plan, runs=1, reference=False), target=target)
    assert (result.failure, result.mismatch.only_as_shipped) == (None, True)
    assert f"FAILED on {target}: built as it ships, at plain -O2, operator 2" in result.summary()


def test_a_wrong_offset(plan, expected):
    (model,) = plan.models
    addresses = {b.tensor.name: a for b, a in plan.layout.program.addresses.items() if b.tensor}
    body = tuple(
        replace(each, address=addresses["first"])
        if isinstance(each, Allocate) and each.buffer.tensor and each.buffer.tensor.name == "second"
        else each
        for each in model.entry.function.body
    )
    entry = replace(model.entry, function=replace(model.entry.function, body=body))
    layout = replace(plan.layout, program=Program((entry,)))
    damaged = replace(plan, layout=layout, models=(replace(model, entry=entry),))
    assert judge(damaged, expected).mismatch.tensor.name == "second"


@pytest.mark.parametrize(
    ("statement", "target", "complaint"),
    [
        ("{image}[20] = 1;", "host", "WRITE of size 1"),
        ("{second}[0] += {image}[20] & 0;", "host", "READ of size 1"),
        ("{first}[20] ^= 1;", "host", "wrote where it may only read"),
        pytest.param("{image}[20] = 1;", *M4.values, "outside its footprint", marks=M4.marks),
        pytest.param("{third}[20] = 1;", *M4.values, "outside its footprint", marks=M4.marks),
        pytest.param(
            "uint8_t *volatile pool = m_workspace_pool; pool[M_WORKSPACE_SIZE + 5] = 1;",
            *M55.values,
            "of the memory above the library's",
            marks=M55.marks,
        ),
        pytest.param("__builtin_trap();", *M4.values, "processor fault", marks=M4.marks),
    ],
)
def test_a_stray_access(plan, expected, after_second_layer, statement, target, complaint):
    after_second_layer(statement)
    result = judge(plan, expected, target=target)
    assert not result.ok
    assert "operator 1 (CONV_2D 'second')" in result.failure
    assert complaint in result.failure


@pytest.mark.needs_arm
def test_a_stray_read_finds_poison(plan, expected, after_second_layer):
    after_second_layer("{second}[0] ^= {image}[20] == 0x7B;")
    assert judge(plan, expected, target="cortex-m4").mismatch.tensor.name == "second"


def test_a_hang(plan, expected, after_second_layer, monkeypatch):
    monkeypatch.setattr(library, "LEAST_SECONDS", 1)
    after_second_layer("for (;;) {{}}")
    assert "did not finish in time" in judge(plan, expected).failure


def test_a_run_that_reports_failure(plan, expected, rewrite):
    rewrite(r"return 0;\n}\n$", "return 9;\n}\n")
    assert "the run returned status 9" in judge(plan, expected).failure


def test_a_library_that_does_not_compile(plan, expected, after_second_layer):
    after_second_layer("int idle;")
    assert "unused variable" in judge(plan, expected).failure


def test_ram_that_the_header_leaves_out(plan, expected, rewrite):
    rewrite(r"void m_reset\(void\) {", r"uint8_t m_hidden[8];\n\g<0>")
    result = judge(plan, expected)
    assert (result.ok, result.ram) == (False, result.declared_ram + 8)
    assert "but its header says" in result.summary()


def test_a_changed_input_of_the_callers(model, expected, rewrite):
    # Only in the library as shipped: the probed one ends with a probe.
    rewrite(r"(?<!probe\(\);)\n  return 0;\n}\n$", r" ++*(uint8_t *)inputs->image;\g<0>")
    plan = plan_models(model, optimize="none", io="caller")
    assert "changed an input that it must keep" in judge(plan, expected).failure


@pytest.mark.parametrize(
    ("actual", "exact", "passes"),
    [
        (1000.09, False, True),
        (1000.2, False, False),
        (np.nan, False, False),
        (1000.09, True, False),
    ],
)
def test_the_tolerance_for_floats(plan, actual, exact, passes):
    graph = plan.models[0].graph
    (tensor,) = graph.outputs
    reference = Reference("it", ({tensor.index: np.float32([1000, 0, np.inf])},), exact)
    values = {tensor: np.float32([actual, 0 if exact else 9e-5, np.inf])}
    assert (first_mismatch("m", graph, [values], [reference], on_host=True) is None) == passes


@pytest.mark.parametrize("runs", [0, 1001])
def test_too_few_or_too_many_runs(plan, runs):
    with pytest.raises(InputError, match="choose from 1 to 1000"):
        expect(plan, runs=runs)


@pytest.mark.needs_arm
def test_one_run_of_a_model_with_awkward_names_and_outputs(tmp_path):
    net = Network(seed=5)
    x = net.input((1, 4, 3, 2), name="*/ \x1b[2J")
    y = net.max_pool(x, name="int\n")
    path = net.save(tmp_path / "stdio.tflite", outputs=[y, x, y])
    result = snugfit.verify(path, runs=1, target="cortex-m4", reference=False)
    assert (result.problems, result.references) == ((), ("the unoptimized build",))
    assert result.instructions > 0
    assert all(line.isprintable() for line in result.profile().split("\n"))
    assert result.profile().count("\n") == len(result.instructions_by_layer) + 2
