"""Whole models on boards with an NPU."""

import json
from dataclasses import replace

import pytest

import snugfit
from benchmarks.corpus import read_baselines
from snugfit.backends.ethosu import guests, vela
from snugfit.backends.ethosu.executable import TensorLocation
from snugfit.board import Board, Device, Pool, PoolKind
from snugfit.errors import DoesNotFitError, InputError, MissingToolError, UnsafePlanError
from tests.ethosu.double import U65, parts_of, run_with_double, tensors_of
from tests.models.graphs import subgraph
from tests.ports.models import planar_tflite
from tests.support.random_networks import random_network
from tests.support.reference import random_inputs, run_tflm
from tests.support.tflite_builder import Network

pytestmark = pytest.mark.slow

CORSTONE = {"board": "corstone-300", "name": "model"}
U55 = (Device("cpu", "cortex-m55"), Device("npu", "ethos-u55-128"))


@pytest.fixture
def sandwich(tmp_path):
    """The NPU takes no floats, and a skip connection lives across the CPU's layers."""
    net = Network(seed=3)
    skip = net.conv(net.input((1, 12, 12, 3), name="image"), 8, name="skip")
    first = net.conv(net.conv(skip, 32, name="inner"), 4, name="first")
    middle = net.quantize(net.conv(net.dequantize(first), 4), name="middle")
    net.add(net.conv(net.conv(middle, 32), 8), skip, name="last")
    return net.save(tmp_path / "sandwich.tflite")


@pytest.fixture
def integer_sandwich(tmp_path):
    """As `sandwich`, in integers alone: Vela takes no convolution with so long a stride."""
    net = Network(seed=3)
    skip = net.conv(net.input((1, 16, 16, 3), name="image"), 8, name="skip")
    first = net.conv(net.conv(skip, 32, name="inner"), 4, name="first")
    middle = net.depthwise(first, stride=4, name="middle")
    second = net.conv(net.conv(middle, 200), 8, name="second")
    net.add(second, net.max_pool(net.max_pool(skip)), name="last")
    return net.save(tmp_path / "sandwich.tflite")


def by_vela(path, *flags, kind="ethos-u55-128"):
    arguments = (path.name, f"--accelerator-config={kind}", "--output-dir=.", *flags)
    vela._execute(path.parent, *arguments).check_returncode()
    return path.with_stem(f"{path.stem}_vela")


def assert_matches_tflm(library, path, folder, **double):
    inputs = random_inputs(path)
    expected = b"".join(output.tobytes() for output in run_tflm(path, inputs))
    assert run_with_double(library, path, inputs, folder / "library", **double) == expected


@pytest.mark.parametrize("option", ["quantized_io", "channels_last", "stream_output"])
def test_the_layers_next_to_a_changed_port_stay_on_the_npu(option, tmp_path):
    options = {"quantized_io": True, option: True}
    library = snugfit.compile(planar_tflite(tmp_path), **CORSTONE, **options)
    steps = json.loads(library.files["plan.json"])["steps"]
    assert len(parts_of(library.plan)) == 1
    assert "CONV_2D" not in [step["operator"]["type"] for step in steps]


def regions_of(part):
    return {region["region"]: region for region in part["regions"]}


def copies(plan):
    tensors = (
        t for part in parts_of(plan) for region in part["regions"] for t in region["tensors"]
    )
    return [tensor["name"] for tensor in tensors if tensor["copied"]]


@pytest.mark.parametrize("model", ["kws", "resnet", "vww"])
def test_needs_no_more_ram_than_vela_alone(corpus, model):
    plan = snugfit.compile(corpus / "models" / f"{model}.tflite", **CORSTONE).plan
    assert plan.ram <= 1.02 * read_baselines(corpus)[model].vela_size + 64
    assert len(parts_of(plan)) == 1


@pytest.mark.needs_arm
@pytest.mark.needs_tflm
def test_npu_cpu_npu_shares_bytes_and_runs_on_an_m55(integer_sandwich, tmp_path):
    library = snugfit.compile(integer_sandwich, **CORSTONE)
    document = json.loads(library.plan.to_json())
    kernels = [step["device"] for step in document["steps"] if step["kind"] == "kernel"]
    assert kernels[0] == kernels[-1] == "npu"
    assert set(kernels[1:-1]) == {"cpu"}

    # Apart, the NPU would have one block for all its parts, and the CPU its own two tensors.
    regions = (part["regions"] for part in parts_of(library.plan))
    npu = max(sum(r["size"] for r in each if r["region"]) for each in regions)
    cpu = sum(b["size"] for b in document["buffers"] if b["id"] in ("first", "middle"))
    assert library.plan.ram < npu + cpu
    assert_matches_tflm(library, integer_sandwich, tmp_path, target="cortex-m55")


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("options", "copied"),
    [
        ({"io": "caller"}, None),
        ({"optimize": "none"}, {"image", "first", "middle", "last"}),
        ({"keep_inputs": ["image"], "pins": {"first": "sram"}}, {"first"}),
    ],
    ids=["caller", "none", "kept-and-pinned"],
)
def test_tensors_that_cannot_live_in_the_scratch(integer_sandwich, tmp_path, options, copied):
    library = snugfit.compile(integer_sandwich, cpu="portable", **CORSTONE, **options)
    assert set(copies(library.plan)) >= (copied or set())
    assert_matches_tflm(library, integer_sandwich, tmp_path, kept=options.get("keep_inputs", ()))


@pytest.mark.needs_tflm
def test_a_random_network_that_the_user_cuts(tmp_path):
    path = random_network(18).save(tmp_path / "random.tflite")
    library = snugfit.compile(path, cpu="portable", place={"DEPTHWISE*": "cpu"}, **CORSTONE)
    assert_matches_tflm(library, path, tmp_path)


@pytest.mark.needs_tflm
@pytest.mark.parametrize(
    ("precompiled", "io"), [(False, "pool"), (False, "caller"), (True, "pool")]
)
def test_regions_are_whole_cache_lines_whatever_the_tensors_sizes(tmp_path, precompiled, io):
    """The double refuses any other base or size."""
    net = Network()
    first = net.conv(net.input((1, 9, 9, 3)), 3)
    net.conv(net.depthwise(first, stride=4), 5)
    path = net.save(tmp_path / "odd.tflite")
    library = snugfit.compile(
        by_vela(path) if precompiled else path, io=io, cpu="portable", **CORSTONE
    )
    assert len(parts_of(library.plan)) == 2
    assert_matches_tflm(library, path, tmp_path)


def test_takes_the_smaller_input_output_mode(tmp_path):
    net = Network()
    net.conv(net.input((1, 16, 16, 16)), 16)
    path = net.save(tmp_path / "one.tflite")
    pooled, callers = (snugfit.compile(path, io=io, **CORSTONE) for io in ("pool", "caller"))
    assert set(regions_of(*parts_of(pooled.plan))) == {0, 1}
    assert {3, 4} <= set(regions_of(*parts_of(callers.plan)))
    assert callers.plan.ram < 2 * 16**3 <= pooled.plan.ram
    assert not copies(pooled.plan) + copies(callers.plan)
    assert callers.files["model.h"].count("_ALIGNMENT 32\n") >= 2


def test_speed_asks_vela_for_performance_within_the_ram(corpus):
    path = corpus / "models" / "kws.tflite"
    small, fast = (snugfit.plan(path, optimize=goal, **CORSTONE).ram for goal in ("ram", "speed"))
    assert small < fast
    assert snugfit.plan(path, optimize="speed", ram=fast - 4096, **CORSTONE).ram <= fast - 4096


@pytest.mark.needs_tflm
def test_a_u65_keeps_only_fast_scratch_in_its_dedicated_sram(integer_sandwich, tmp_path):
    """So a driver that moves region 2 to its own fast memory bypasses nothing."""
    library = snugfit.compile(integer_sandwich, board=U65, cpu="portable", name="model")
    buffers = json.loads(library.plan.to_json())["buffers"]
    fast = {regions_of(part)[2]["buffer"] for part in parts_of(library.plan)}
    assert {buffer["id"] for buffer in buffers if buffer["pool"] == "sram"} == fast
    assert_matches_tflm(library, integer_sandwich, tmp_path, fast_memory=library.plan.pools["sram"])


@pytest.mark.needs_tflm
def test_the_npus_weights_may_be_external(integer_sandwich, tmp_path):
    board = Board(U55, constant_pools=(Pool("flash", PoolKind.CONSTANT, external=True),))
    library = snugfit.compile(integer_sandwich, board=board, name="model")
    assert_matches_tflm(library, integer_sandwich, tmp_path)


def test_the_npu_works_only_in_pools_that_it_reaches(integer_sandwich):
    board = Board(
        (Device("cpu", "cortex-m55"), Device("npu", "ethos-u55-64")),
        (Pool("dtcm", devices=("cpu",)), Pool("sram", external=True)),
    )
    plan = snugfit.compile(integer_sandwich, board=board).plan
    pools = {b["id"]: b["pool"] for b in json.loads(plan.to_json())["buffers"]}
    used = {pools[region["buffer"]] for part in parts_of(plan) for region in part["regions"]}
    assert used == {"sram", "constants"}


@pytest.mark.needs_tflm
def test_a_parts_tensors_may_be_pinned_out_of_its_reach(tmp_path):
    net = Network()
    net.conv(net.input((1, 6, 6, 3), name="image"), 4, name="result")
    path, pins = net.save(tmp_path / "m.tflite"), {"image": "dtcm", "result": "dtcm"}
    board = Board(U55, (Pool("dtcm", devices=("cpu",)), Pool("sram")))
    library = snugfit.compile(path, board=board, pins=pins, cpu="portable", name="model")
    assert_matches_tflm(library, path, tmp_path)


def test_the_firmware_copies_to_an_npu_that_shares_no_pool(tmp_path):
    net = Network()
    net.conv(net.input((1, 6, 6, 3)), 4)
    board = Board(U55, (Pool("dtcm", devices=("cpu",)), Pool("sram", devices=("npu",))))
    library = snugfit.compile(net.save(tmp_path / "m.tflite"), board=board)
    assert "m_device_copy" in library.files["m.h"]


def test_state_gets_a_pool_though_the_npu_has_an_internal_one(tmp_path):
    net = Network()
    x = net.input((1, 4, 4, 3), name="old")
    net.conv(net.conv(x, 3, like=x, name="new"), 4)
    path = net.save(tmp_path / "m.tflite", [op.outputs[0] for op in net.operators])
    board = replace(U65, workspace_pools=(U65.workspace_pools[0], Pool("dram", external=True)))
    assert snugfit.plan(path, board=board, state={"new": "old"}).pools["snugfit_state"] >= 48


def test_a_pool_one_byte_short_is_refused(integer_sandwich):
    needed = snugfit.plan(integer_sandwich, **CORSTONE).lower_bound
    with pytest.raises(DoesNotFitError, match="sram"):
        snugfit.plan(integer_sandwich, ram=needed - 1, **CORSTONE)


def test_the_summary_gives_velas_reasons_and_nothing_leaks(sandwich, cold_vela, monkeypatch, capfd):
    earlier = snugfit.compile(sandwich, **CORSTONE)
    cold_vela()
    monkeypatch.chdir(sandwich.parent)
    before = set(sandwich.parent.iterdir())
    library = snugfit.compile(sandwich, **CORSTONE)
    assert "Vela says: Operation has tensor with unsupported DataType" in library.plan.summary()
    assert capfd.readouterr() == ("", "")
    assert set(sandwich.parent.iterdir()) == before
    assert library.files == earlier.files


def test_the_summary_lists_the_drivers_function_only_if_it_is_called(sandwich):
    line = "The firmware must supply these functions: ethosu_invoke_v3\n"
    assert line in snugfit.plan(sandwich, **CORSTONE).summary() + "\n"
    assert "must supply" not in snugfit.plan(sandwich, place={"*": "cpu"}, **CORSTONE).summary()


def test_a_reshape_that_is_left_alone_needs_no_npu(tmp_path):
    net = Network()
    net.fully_connected(net.reshape(net.conv(net.input((1, 4, 4, 3)), 4), (1, 64)), 5)
    place = {"CONV_2D": "cpu", "FULLY_CONNECTED": "cpu"}
    assert not parts_of(snugfit.plan(net.save(tmp_path / "m.tflite"), place=place, **CORSTONE))


def test_a_tensor_inside_a_part_cannot_be_pinned(integer_sandwich):
    with pytest.raises(InputError, match=r"'inner' cannot be pinned.*--place"):
        snugfit.plan(integer_sandwich, pins={"inner": "sram"}, **CORSTONE)


def test_verify_says_what_it_cannot_do(integer_sandwich):
    with pytest.raises(InputError, match=r"no emulator.*2 command streams.*--place '\*=cpu'"):
        snugfit.verify(integer_sandwich, **CORSTONE)


def test_onnx_is_refused(corpus):
    pytest.importorskip("onnx")
    with pytest.raises(InputError, match="only TFLite models can run on an Ethos-U"):
        snugfit.plan(corpus / "models" / "micro_kws_m_qdq.onnx", **CORSTONE)


def test_without_vela_only_compiled_models_work(sandwich, cold_vela, monkeypatch):
    compiled = by_vela(sandwich)
    cold_vela()
    monkeypatch.setattr(vela, "find_spec", lambda name: None)
    with pytest.raises(MissingToolError, match=r"snugfit\[ethosu\]"):
        snugfit.plan(sandwich, **CORSTONE)
    assert len(parts_of(snugfit.plan(compiled, **CORSTONE))) == 2


def test_a_broken_vela_is_not_blamed_on_the_model(sandwich, cold_vela, tmp_path, monkeypatch):
    cold_vela()
    (tmp_path / "ethosu.py").write_text("import its_dependency")
    monkeypatch.setenv("PYTHONPATH", str(tmp_path))
    with pytest.raises(MissingToolError, match=r"Vela does not start: .*'its_dependency'"):
        snugfit.plan(sandwich, **CORSTONE)


def test_a_compiled_models_scratch_counts_once_and_not_as_state(corpus):
    plan = snugfit.compile(corpus / "models" / "person_detect_vela.tflite", **CORSTONE).plan
    (part,) = parts_of(plan)
    assert plan.ram == regions_of(part)[1]["size"] == 74464
    assert "state" not in plan.summary()
    assert "are for an ethos-u55-256, and the driver of an ethos-u55-128" in plan.summary()


def test_a_compiled_models_scratch_may_be_external(corpus):
    pools = (Pool("dtcm", devices=("cpu",)), Pool("sram", external=True))
    board = Board((Device("cpu", "cortex-m55"), Device("npu", "ethos-u55-256")), pools)
    plan = snugfit.compile(corpus / "models" / "person_detect_vela.tflite", board=board).plan
    assert plan.pools["sram"] == plan.ram == 74464


@pytest.mark.needs_tflm
def test_a_compiled_models_offsets_are_honoured(tmp_path):
    net = Network()
    net.conv(net.depthwise(net.conv(net.input((1, 16, 16, 3)), 8), stride=4), 4)
    path = net.save(tmp_path / "chain.tflite")
    library = snugfit.compile(by_vela(path), cpu="portable", **CORSTONE)
    fixed = {t.name: t.arena_offset for t in library.plan._planned.models[0].graph.tensors}
    parts = parts_of(library.plan)
    placed = [t for part in parts for role in ("input", "output") for t in tensors_of(part, role)]
    assert any(tensor["offset"] for tensor in placed)
    assert all(tensor["offset"] == fixed[tensor["name"]] for tensor in placed)
    assert_matches_tflm(library, path, tmp_path)


@pytest.mark.needs_tflm
def test_a_compiled_models_input_may_lie_within_a_cache_line(tmp_path):
    net = Network()
    net.conv(net.conv(net.input((1, 9, 9, 3)), 3), 5)
    path = net.save(tmp_path / "odd.tflite")
    library = snugfit.compile(by_vela(path), cpu="portable", **CORSTONE)
    (image,) = tensors_of(*parts_of(library.plan), "input")
    assert (image["offset"] % 32, image["copied"]) == (16, False)
    assert_matches_tflm(library, path, tmp_path)


def test_a_compiled_models_parts_find_their_scratch_as_they_left_it(integer_sandwich):
    """Vela passes the skip connection through it, and lists it as no part's output."""
    plan = snugfit.plan(by_vela(integer_sandwich), **CORSTONE)
    first, second = parts_of(plan)
    assert [tensor["name"] for tensor in tensors_of(second, "input")] == ["middle"]
    assert regions_of(first)[1]["buffer"] == regions_of(second)[1]["buffer"]
    buffers = {buffer["id"]: buffer for buffer in json.loads(plan.to_json())["buffers"]}
    scratch = buffers[regions_of(first)[1]["buffer"]]
    for name in ("first", "middle"):
        distance = buffers[name]["offset"] - scratch["offset"]
        assert not -buffers[name]["size"] < distance < scratch["size"]


@pytest.mark.needs_tflm
def test_compiled_parts_that_leave_each_other_nothing_have_their_own_scratch(tmp_path):
    net = Network(seed=3)
    first = net.conv(net.conv(net.input((1, 16, 16, 3)), 32), 4)
    net.conv(net.conv(net.depthwise(first, stride=4), 200), 8)
    path = net.save(tmp_path / "chain.tflite")
    library = snugfit.compile(by_vela(path), cpu="portable", **CORSTONE)
    assert len({regions_of(part)[1]["buffer"] for part in parts_of(library.plan)}) == 2
    arena = json.loads(library.plan.to_json())["models"][0]["tflm_arena"]
    assert library.plan.ram < arena + 32  # since a region is whole cache lines
    assert_matches_tflm(library, path, tmp_path)


def test_tensors_wait_in_the_gaps_of_a_compiled_parts_scratch(corpus, monkeypatch):
    path = corpus / "more-models" / "himax_kwt1_vela.tflite"
    plan = snugfit.plan(path, **CORSTONE)
    assert plan.ram == json.loads(plan.to_json())["models"][0]["tflm_arena"] == 114_048
    assert snugfit.plan(path, optimize="none", **CORSTONE).ram > plan.ram

    monkeypatch.setattr(guests, "used_ranges", lambda executable, region: [])
    monkeypatch.setattr(
        guests,
        "TensorLocation",
        lambda tensor, region, offset, is_guest: TensorLocation(
            tensor, region, offset + 32_768, is_guest
        ),
    )
    with pytest.raises(UnsafePlanError, match="where a tensor is kept for later"):
        snugfit.plan(path, **CORSTONE)


def test_without_a_board_a_compiled_model_gets_the_npu_that_it_states(sandwich):
    compiled = by_vela(sandwich, kind="ethos-u65-256")
    library = snugfit.compile(compiled, cpu="cortex-m55")
    cpu, npu = json.loads(library.plan.to_json())["devices"]
    assert (cpu["kind"], npu["kind"]) == ("cortex-m55", "ethos-u65-256")
    assert npu["parts"]
    assert "ethos-u65-256 must reach" in library.plan.summary()
    with pytest.raises(
        InputError, match=r"no emulator runs an Ethos-U.*--place .*the file that was given to Vela"
    ):
        snugfit.verify(compiled)


def test_a_compiled_model_needs_its_own_kind_of_npu(sandwich):
    compiled = by_vela(sandwich, kind="ethos-u65-256")
    with pytest.raises(InputError, match="it is for an ethos-u65-256"):
        snugfit.plan(compiled, **CORSTONE)
    with pytest.raises(InputError, match="run only on a board with an Ethos-U"):
        snugfit.compile(compiled, board="stm32h743")
    assert parts_of(snugfit.plan(compiled, board=replace(U65, workspace_pools=(Pool("all"),))))


def test_a_compiled_model_with_separate_regions(tmp_path):
    flags = ("--separate-io-regions", "--cop-format=COP2")
    net = Network()
    total = net.add(net.conv(net.input((1, 5, 5, 3)), 4), net.input((1, 5, 5, 4)))
    (part,) = parts_of(snugfit.plan(by_vela(net.save(tmp_path / "m.tflite"), *flags), **CORSTONE))
    assert [(t["region"], t["offset"]) for t in tensors_of(part, "input")] == [(3, 0), (3, 80)]
    net.conv(net.depthwise(total, stride=4), 4)
    with pytest.raises(InputError, match="several tensors in a separate region"):
        snugfit.plan(by_vela(net.save(tmp_path / "m.tflite"), *flags), **CORSTONE)


def test_a_part_inside_a_branch_copies_its_arguments(tmp_path):
    net = Network()
    x, flag = net.input((1, 5, 5, 3)), net.tensor((1,), "bool")
    sides = [
        subgraph(lambda side, x: [side.conv(x, 3, like=x)], [x], seed=1),
        subgraph(lambda side, x: [side.reshape(x, x.shape)], [x], seed=2),
    ]
    net.inputs.append(flag)
    y = net.tensor(x.shape, "int8", scale=x.scale, zero_point=x.zero_point)
    net.operator(
        "IF", [flag, x], [y], "IfOptions", ThenSubgraphIndex=sides[0], ElseSubgraphIndex=sides[1]
    )
    assert len(copies(snugfit.compile(net.save(tmp_path / "m.tflite"), **CORSTONE).plan)) == 2
