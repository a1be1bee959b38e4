"""The Relax pass, judged by running TVM's virtual machine with and without it."""

import random
import re
from pathlib import Path

import numpy as np
import pytest

from snugfit.errors import InputError

tvm = pytest.importorskip("tvm")

from tvm import relax  # noqa: E402
from tvm.relax import op  # noqa: E402

from snugfit.integrations.relax import pipeline, plan_memory  # noqa: E402

MANUAL = Path(__file__).parents[2] / "docs/tvm.md"
FIGURES = MANUAL.with_name("benchmarks.md")
VECTOR = relax.TensorType((64,), "float32")
VECTOR_BYTES = 256
kept = []


@tvm.register_global_func("test.identity", override=True)
def identity(tensor):
    return tensor


@tvm.register_global_func("test.keep", override=True)
def keep(tensor):
    kept.append(tensor)


@tvm.register_global_func("test.double", override=True)
def double(tensor, result):
    result.copyfrom(2 * tensor.numpy())


def address(tensor):
    return np.from_dlpack(tensor).ctypes.data


class Run:
    """A compiled module, and what its last call asked of the virtual machine."""

    def __init__(self, module, relax_pipeline):
        executable = tvm.compile(module, "llvm", relax_pipeline=relax_pipeline)
        self.machine = relax.VirtualMachine(executable, tvm.cpu())
        self.machine.set_instrument(self.watch)

    def watch(self, function, name, before, result, *arguments):
        if before:
            for argument in arguments:
                if isinstance(argument, tvm.runtime.Tensor) and address(argument) in self.owners:
                    self.last_uses[self.owners[address(argument)]] = len(self.storages) - 1
        elif name == "vm.builtin.alloc_storage":
            self.owners[result.__chandle__()] = len(self.storages)
            self.storages.append(arguments[1][0])
        elif name == "vm.builtin.alloc_tensor":
            self.owners[address(result)] = self.owners[arguments[0].__chandle__()]
        elif name == "vm.builtin.ensure_zero_offset":
            assert address(result) == address(arguments[0]), "the runtime made a copy"
        return relax.VMInstrumentReturnKind.NO_OP

    @property
    def peak(self):
        """The most bytes held at once, if each storage were freed right after its last use."""
        return max(
            sum(size for n, size in enumerate(self.storages) if n <= now <= self.last_uses[n])
            for now in range(len(self.storages))
        )

    def __call__(self, *inputs):
        self.storages = []  # their sizes; time is counted in storages allocated
        self.owners = {}  # a storage's number, by its handle and by the addresses of its tensors
        self.last_uses = {}
        return self.machine["main"](*map(tvm.runtime.tensor, inputs))


def module_of(body, *types):
    builder = relax.BlockBuilder()
    parameters = [relax.Var(f"p{number}", ty) for number, ty in enumerate(types or [VECTOR])]
    with builder.function("main", parameters, pure=False):
        builder.emit_func_output(body(builder, *parameters))
    return builder.get()


def lowered(module):
    passes = relax.backend.cpu_generic.pipeline.dataflow_lower_passes(tvm.target.Target("llvm"))
    return tvm.transform.Sequential([relax.transform.LegalizeOps(), *passes])(module)


def calls(function, name):
    found = []
    operator = tvm.ir.Op.get(name)

    def visit(value):
        if isinstance(value, relax.Call) and value.op.same_as(operator):
            found.append(value)

    relax.analysis.post_order_visit(function, visit)
    return found


def storage_sizes(function):
    return [int(call.args[0][0]) for call in calls(function, "relax.memory.alloc_storage")]


def vector(seed=0):
    return np.random.default_rng(seed).integers(-9, 9, 64).astype("float32")


def churn(builder, x):
    """16 x, by way of temporaries that take over any memory wrongly thought free."""
    for _ in range(4):
        x = builder.emit(op.add(x, x))
    return x


def branch(builder, body):
    builder._begin_binding_block()
    result = builder.emit(body())
    return relax.SeqExpr([builder._end_block()], result)


def weights(seed):
    generator = np.random.default_rng(seed)
    return lambda *shape: relax.const(generator.normal(0, 0.1, shape).astype("float32"))


def cnn(builder, x):
    """A stem, three inverted residual blocks, and a classifier."""
    weight = weights(0)
    x = op.nn.relu(op.nn.conv2d(x, weight(16, 3, 3, 3), strides=2, padding=1))
    for before, after, stride in ((16, 24, 2), (24, 24, 1), (24, 32, 2)):
        wide = 4 * before
        y = op.nn.relu(op.nn.conv2d(x, weight(wide, before, 1, 1)))
        y = op.nn.conv2d(y, weight(wide, 1, 3, 3), strides=stride, padding=1, groups=wide)
        y = op.nn.conv2d(op.nn.relu(y), weight(after, wide, 1, 1))
        x = builder.emit(op.add(x, y) if stride == 1 else y)
    return op.nn.softmax(op.matmul(op.mean(x, axis=[2, 3]), weight(32, 10)))


def transformer(builder, x):
    """An encoder block: 64 tokens of width 128, four heads, and a hidden width of 512."""
    weight = weights(1)

    def normalize(y):
        return builder.emit(op.nn.layer_norm(y, weight(128), weight(128), axes=-1))

    def heads(y, *order):
        return op.permute_dims(op.reshape(op.matmul(y, weight(128, 128)), (64, 4, 32)), order)

    y = normalize(x)
    scores = op.matmul(heads(y, 1, 0, 2), heads(y, 1, 2, 0))
    scores = op.nn.softmax(op.multiply(scores, relax.const(32**-0.5, "float32")))
    y = op.reshape(op.permute_dims(op.matmul(scores, heads(y, 1, 0, 2)), (1, 0, 2)), (64, 128))
    x = builder.emit(op.add(x, op.matmul(y, weight(128, 128))))
    y = op.nn.gelu(op.matmul(normalize(x), weight(128, 512)))
    return op.add(x, op.matmul(y, weight(512, 128)))


@pytest.mark.parametrize("fused", [False, True])
@pytest.mark.parametrize(
    ("name", "network", "shape"),
    [("CNN", cnn, (1, 3, 64, 64)), ("Transformer block", transformer, (64, 128))],
)
def test_networks_give_the_same_bits_in_the_memory_that_the_manual_says(
    name, network, shape, fused
):
    builder = relax.BlockBuilder()
    x = relax.Var("x", relax.TensorType(shape, "float32"))
    with builder.function("main", [x]):
        with builder.dataflow():
            result = builder.emit_output(network(builder, x))
        builder.emit_func_output(result)
    module = builder.get()
    target = tvm.target.Target("llvm")
    theirs = Run(module, relax.get_default_pipeline(target) if fused else "default")
    ours = Run(module, pipeline(target) if fused else pipeline())
    data = np.random.default_rng(2).normal(size=shape).astype("float32")
    expected = theirs(data).numpy()
    assert np.unique(expected).size >= 10
    assert ours(data).numpy().tobytes() == expected.tobytes()
    assert ours.storages[1:] == [expected.nbytes]
    figures = (sum(theirs.storages), theirs.peak, sum(ours.storages))
    cells = (name, "yes" if fused else "no", *(f"{figure:,}" for figure in figures))
    assert f"| {' | '.join(cells)} |" in FIGURES.read_text()
    assert sum(ours.storages) <= theirs.peak


def in_place(builder, x):
    add = relax.transform.LegalizeOps()(module_of(lambda _, y: op.add(y, y)))["add"]
    add = builder.add_func(add.without_attr("global_symbol"), "twice")
    half = builder.emit(op.multiply(x, relax.const(0.5, "float32")))
    return op.call_tir_inplace(add, [half, builder.emit(op.add(half, x - x)), x], 2, VECTOR)


def through_function(builder, x):
    y = relax.Var("y", VECTOR)
    return builder.add_func(relax.Function([y], y, VECTOR), "same")(x)


ALIASES = {
    "reshape": lambda _, x: op.reshape(op.reshape(x, (8, 8)), (64,)),
    "view": lambda _, x: op.memory.ensure_zero_offset(op.memory.view(x, (64,))),
    "tuple": lambda builder, x: builder.emit(relax.Tuple([relax.Tuple([x - x, x]), x + x]))[0][1],
    "match_cast": lambda builder, x: builder.match_cast(
        builder.match_cast(x, relax.TensorType(ndim=1, dtype="float32")), VECTOR
    ),
    "in_place": in_place,
    "packed": lambda _, x: op.call_pure_packed("test.identity", x, ty_args=VECTOR),
    "in_place_packed": lambda _, x: op.call_inplace_packed(
        "test.identity", x, ty_args=VECTOR, inplace_indices=0
    ),
    "function": through_function,
}


@pytest.mark.parametrize("alias", ALIASES.values(), ids=ALIASES)
def test_an_alias_keeps_its_tensor_alive_and_survives_the_next_call(alias):
    def body(builder, x):
        inner = builder.emit(alias(builder, builder.emit(x + x)))
        returned = builder.emit(alias(builder, builder.emit(x + x)))
        return relax.Tuple([inner + churn(builder, x), returned])

    run = Run(module_of(body), pipeline())
    results = [run(vector(seed)) for seed in range(3)]
    for seed, (total, returned) in enumerate(results):
        np.testing.assert_array_equal(total.numpy(), 18 * vector(seed))
        np.testing.assert_array_equal(returned.numpy(), 2 * vector(seed))


def test_a_reshape_that_is_a_view_takes_no_memory_and_keeps_its_source_alive():
    def body(builder, x):
        with builder.dataflow():
            view = builder.emit(op.reshape(x + x, (8, 8)))
            return builder.emit_output(view + op.reshape(churn(builder, x), (8, 8)))

    run = Run(module_of(body), pipeline())
    np.testing.assert_array_equal(run(vector()).numpy().ravel(), 18 * vector())
    assert run.storages == [3 * VECTOR_BYTES, VECTOR_BYTES]


def test_the_fields_of_a_tuple_die_one_by_one():
    def body(builder, x):
        pair = builder.emit(relax.Tuple([x + x, x * x]))
        return churn(builder, pair[0]) + pair[1]

    planned = plan_memory()(lowered(module_of(body)))
    assert storage_sizes(planned["main"]) == [3 * VECTOR_BYTES, VECTOR_BYTES]


def test_a_packed_function_may_keep_its_argument():
    def body(builder, x):
        builder.emit(relax.Call(relax.ExternFunc("test.keep"), [x + x]))
        builder.emit(relax.Call(relax.ExternFunc("test.identity"), [x * x]))
        return churn(builder, x)

    run = Run(module_of(body), pipeline())
    kept.clear()
    for seed in range(2):
        run(vector(seed))
    np.testing.assert_array_equal([t.numpy() for t in kept], [2 * vector(0), 2 * vector(1)])
    kept.clear()


def test_packed_kernels_share_the_storage():
    def body(builder, x):
        for _ in range(5):
            x = builder.emit(op.call_dps_packed("test.double", [x], VECTOR))
        return x

    run = Run(module_of(body), pipeline())
    np.testing.assert_array_equal(run(vector()).numpy(), 32 * vector())
    assert run.storages == [2 * VECTOR_BYTES, VECTOR_BYTES]


def random_program(generator, builder, values, depth=0):
    """Emits sums, tuples and nested branches. Gives the last value, and how NumPy computes it."""
    values = list(values)
    for _ in range(generator.randint(2, 7 - 2 * depth)):
        (a, first), (b, second) = generator.choices(values, k=2)
        kind = generator.random()
        if kind < 0.3 and depth < 2:
            condition = builder.emit(op.sum(a) > op.sum(b))
            sides, oracles = [], []
            for _ in range(2):
                builder._begin_binding_block()
                side, oracle = random_program(generator, builder, values, depth + 1)
                sides.append(relax.SeqExpr([builder._end_block()], side))
                oracles.append(oracle)
            value = builder.emit(relax.If(condition, *sides))
            result = np.where(first.sum(1, keepdims=True) > second.sum(1, keepdims=True), *oracles)
        elif kind < 0.5:
            value, result = builder.emit(builder.emit(relax.Tuple([a, b]))[1]), second
        else:
            value, result = builder.emit(a - b + a), first - second + first
        values.append((value, result))
    return values[-1]


@pytest.mark.parametrize("seed", range(8))
def test_random_programs_with_branches_agree_with_numpy(seed):
    xs, ys = (np.stack([vector(start + row) for row in range(8)]) for start in (0, 8))
    expected = []

    def body(builder, x, y):
        generator = random.Random(seed)
        values = [(x, xs), (y, ys)]
        for _ in range(3):
            values.append(random_program(generator, builder, values))
        expected.extend(values[2][1] + values[3][1] - values[4][1])
        return values[2][0] + values[3][0] - values[4][0]

    run = Run(module_of(body, VECTOR, VECTOR), pipeline())
    results = [run(x, y) for x, y in zip(xs, ys, strict=True)]
    np.testing.assert_array_equal([result.numpy() for result in results], expected)
    assert run.storages[1:] == [VECTOR_BYTES]


def test_a_nested_function_has_its_own_storage_and_keeps_what_it_captures():
    def body(builder, x):
        captured = builder.emit(x + x)
        y = relax.Var("y", VECTOR)
        nested = branch(builder, lambda: churn(builder, y) + captured)
        function = builder.emit(relax.Function([y], nested, VECTOR))
        return function(churn(builder, x))

    planned = plan_memory()(lowered(module_of(body)))
    assert sorted(storage_sizes(planned["main"])) == [VECTOR_BYTES] * 3 + [2 * VECTOR_BYTES] * 2
    lift = relax.transform.LambdaLift()
    run = Run(module_of(body), tvm.transform.Sequential([lift, pipeline()]))
    np.testing.assert_array_equal(run(vector()).numpy(), 258 * vector())


def test_dynamic_tensors_are_left_alone():
    def body(builder, x, rows):
        return churn(builder, rows) + churn(builder, x)

    module = module_of(body, VECTOR, relax.TensorType((tvm.tirx.Var("n", "int64"), 64), "float32"))
    planned = plan_memory()(lowered(module))["main"]
    assert storage_sizes(planned) == [2 * VECTOR_BYTES]
    assert len(calls(planned, "relax.builtin.alloc_tensor")) == 5
    run = Run(module, pipeline())
    for count in (1, 5):
        rows = np.stack([vector(row) for row in range(count)])
        np.testing.assert_array_equal(run(vector(), rows).numpy(), 16 * (rows + vector()))


def test_each_device_and_scope_with_addresses_gets_one_storage():
    memories = [(0, "global"), (0, "global.fast"), (1, "global")]
    others = [(2, "global"), (0, "global.texture")]

    def body(builder, x):
        for device, scope in 2 * (memories + others):
            tensor = op.builtin.alloc_tensor(relax.ShapeExpr([64]), "float32", device, scope)
            builder.emit(relax.Call(relax.ExternFunc("test.double"), [x, tensor]))
        return x

    module = module_of(body)
    targets = ("llvm", {"kind": "cuda", "arch": "sm_80"}, "opencl")
    module.update_global_info("vdevice", [relax.VDevice(tvm.target.Target(t)) for t in targets])
    planned = plan_memory()(module)
    relax.analysis.well_formed(planned)
    storages = calls(planned["main"], "relax.memory.alloc_storage")
    assert [(int(call.args[1]), call.args[2].value) for call in storages] == memories
    assert storage_sizes(planned["main"]) == [VECTOR_BYTES] * len(memories)
    assert len(calls(planned["main"], "relax.builtin.alloc_tensor")) == 2 * len(others)


def test_a_target_without_addresses_is_left_to_tvm():
    module = lowered(module_of(churn))
    with tvm.target.Target("opencl"):
        tvm.ir.assert_structural_equal(plan_memory()(module), module)


def test_the_pass_leaves_its_input_alone_and_can_run_twice():
    module = lowered(module_of(churn))
    text = module.script()
    planned = plan_memory("greedy_by_size")(module)
    assert module.script() == text != planned.script()
    relax.analysis.well_formed(planned)
    tvm.ir.assert_structural_equal(plan_memory()(planned), planned)


@pytest.mark.parametrize("target", ["llvm", {"kind": "cuda", "arch": "sm_80"}], ids=["cpu", "cuda"])
def test_the_pipelines_are_tvm_s_own_with_one_pass_more(target):
    target = tvm.target.Target(target)

    def names(relax_pipeline):
        seen = []

        @tvm.instrument.pass_instrument
        class Recorder:
            def run_before_pass(self, module, info):
                seen.append(str(info.name))

        with target, tvm.transform.PassContext(instruments=[Recorder()]):
            relax_pipeline(module_of(churn))
        return seen[1:]

    fused = relax.get_default_pipeline(target)
    default = fused if "gpu" in target.keys else relax.get_pipeline("default")
    for ours, theirs in ((pipeline(), default), (pipeline(target), fused)):
        expected = names(theirs)
        place = expected.index("StaticPlanBlockMemory")
        expected[place:place] = ["SnugfitPlanMemory", "Normalize"]
        assert names(ours) == expected


def test_an_unknown_algorithm_is_refused_at_once():
    with pytest.raises(InputError, match="greedy_by_size"):
        pipeline(algorithm="greedy_by_sise")


def test_the_manual_s_examples_run():
    names = {"module": module_of(churn)}
    for example in re.findall(r"```python\n(.*?)```", MANUAL.read_text(), re.DOTALL):
        exec(example, names)
        machine = relax.VirtualMachine(names.pop("executable"), tvm.cpu())
        result = machine["main"](tvm.runtime.tensor(vector()))
        np.testing.assert_array_equal(result.numpy(), 16 * vector())
