import random
import re

import numpy as np
import pytest
import tflite

import snugfit
from examples.demo.tflite_writer import write_subgraphs
from snugfit.errors import InputError, UnsafePlanError
from snugfit.frontends.tflite import writer
from snugfit.frontends.tflite.reader import OFFLINE_PLAN, Reader
from tests.support.random_networks import random_network
from tests.support.reference import operator_count, random_inputs
from tests.support.tflite_builder import Network

QUICK = ["vww", "kws", "resnet", "micro_speech", "dtln_int8", "dtln_1_float", "keyword_svdf"]
QUICK += [
    "mww_okay_nabu",
    "coral_lstm_mnist",
    "mcunet_vww",
    "tinymaix_mbnet96",
    "mp_two_signatures",
]
QUICK += ["ad01", "str_ww", "person_detect", "micro_kws_m_int8", "seanet_conv_int16"]
QUICK += ["resnet_float", "vww_float", "resnet_large", "litert_while", "litert_nested_while"]
EXHAUSTIVE = [
    pytest.param(name, marks=pytest.mark.exhaustive)
    for name in ("mobilenet_v2", "litert_conformer")
]


def run(content, frames, capfd):
    """The outputs of consecutive runs in the real interpreter, and its arena's head."""
    from tflite_micro.python.tflite_micro.runtime import Interpreter

    interpreter = Interpreter.from_bytes(content, arena_size=64 << 20)
    outputs = []
    for inputs in frames:
        for position, values in enumerate(inputs):
            interpreter.set_input(values, position)
        interpreter.invoke()
        count = len(Reader(content).subgraph(0).outputs)
        outputs += (interpreter.get_output(position).tobytes() for position in range(count))
    interpreter.print_allocations()
    return outputs, int(re.search(r"head (\d+)", capfd.readouterr().err)[1])


def assert_same_in_no_more(path, capfd, frames):
    planned = snugfit.plan_for_tflm(path)
    (before, old_head), (after, head) = (
        run(content, frames, capfd) for content in (path.read_bytes(), planned.content)
    )
    assert after == before
    assert head <= old_head
    return head


@pytest.mark.needs_tflm
@pytest.mark.parametrize("name", QUICK + EXHAUSTIVE)
def test_a_public_model_runs_the_same_in_no_more(name, corpus, capfd):
    path = corpus / f"models/{name}.tflite"
    if "while" in name:  # whose inputs say how long they loop
        inputs = Reader(path.read_bytes()).subgraph(0).inputs
        frames = [[np.ones(tensor.shape, tensor.dtype.numpy) for tensor in inputs]]
    else:
        frames = [random_inputs(path, seed) for seed in range(2)]
    head = assert_same_in_no_more(path, capfd, frames)
    if name == "vww":
        assert head <= 55_296


@pytest.mark.needs_tflm
def test_random_networks_run_the_same_in_no_more(tmp_path, capfd):
    for seed in range(30):
        path = random_network(seed).save(tmp_path / "m.tflite")
        assert_same_in_no_more(path, capfd, [random_inputs(path)])


@pytest.fixture
def branches(tmp_path):
    net = Network(0)
    x = net.input((1, 16), name="x")
    wide = [net.fully_connected(x, 1024, name=f"wide{n}") for n in range(4)]
    narrow = [net.fully_connected(tensor, 16) for tensor in wide]
    return net.save(tmp_path / "m.tflite", [*narrow, narrow[0], x])


@pytest.mark.needs_tflm
def test_operators_are_reordered(branches, capfd):
    assert assert_same_in_no_more(branches, capfd, [random_inputs(branches)]) < 1200


@pytest.mark.needs_tflm
def test_dead_operators_do_not_raise_the_head(tmp_path, capfd):
    net = Network(0)
    x = dead = net.input((1, 16))
    for units in (1024, 16, 1024):
        dead = net.fully_connected(dead, units)
    path = net.save(tmp_path / "m.tflite", [net.fully_connected(x, 16)])
    head = assert_same_in_no_more(path, capfd, [random_inputs(path)])
    assert snugfit.plan_for_tflm(path).head == head


@pytest.mark.needs_tflm
def test_tensors_left_to_the_interpreter_count(tmp_path, capfd):
    net = Network(0)
    x = y = net.input((1, 500))
    for units in (700, 1024, 600, 900):
        y = net.fully_connected(y, units)
    path = net.save(tmp_path / "m.tflite", [y, x])
    head = assert_same_in_no_more(path, capfd, [random_inputs(path)])
    assert snugfit.plan_for_tflm(path).head == head


@pytest.mark.needs_tflm
def test_a_plan_leaves_room_for_scratch(tmp_path, capfd):
    for seed in range(40, 45):
        draw, net = random.Random(seed), Network(seed)
        x, count = net.input((1, 4, 4, draw.randint(1, 16))), draw.randint(4, 8)
        enlarging = draw.randrange(count)
        for layer in range(count):
            if layer != enlarging:
                x = net.conv(x, draw.randint(2, 40), (1, 1))
                continue
            y = net.resize_nearest(net.conv(x, draw.randint(2, 8), (2, 2)), (8, 8))
            weights = net.operators[-2].inputs[1]
            del net.operators[-2:]
            operands, options = [net.integers(y.shape), weights, x], {"StrideH": 2, "StrideW": 2}
            net.operator("TRANSPOSE_CONV", operands, [y], "TransposeConvOptions", **options)
            x = y
        path = net.save(tmp_path / "m.tflite")
        assert_same_in_no_more(path, capfd, [random_inputs(path)])


def damaged(path, change):
    content = snugfit.plan_for_tflm(path).content
    reader = Reader(content)
    words = reader.offline_plan().copy()
    slots = {t.name: 3 + t.index for node in reader.subgraph(0).nodes for t in node.outputs}
    change(words, slots, reader.subgraph(0).nodes)
    order = range(operator_count(content))
    path.write_bytes(writer.reordered(content, order, {OFFLINE_PLAN: words.tobytes()}))
    return path


def test_an_overlap_is_found(branches):
    def overlap(words, slots, nodes):
        last = nodes[-1]
        words[3 + last.outputs[0].index] = words[3 + last.inputs[0].index] = 4096

    with pytest.raises(UnsafePlanError, match=r"wide\d \(subgraph 0, tensor"):
        snugfit.check_tflm_plan(damaged(branches, overlap))


def test_a_misaligned_offset_is_found(branches):
    def misalign(words, slots, nodes):
        words[slots["wide1"]] = 4097

    with pytest.raises(UnsafePlanError, match="wide1"):
        snugfit.check_tflm_plan(damaged(branches, misalign))


def test_a_wrong_count_is_found(branches):
    def miscount(words, slots, nodes):
        words[2] -= 1

    with pytest.raises(UnsafePlanError, match="does not list"):
        snugfit.check_tflm_plan(damaged(branches, miscount))


def test_a_plan_for_tensors_of_unknown_size_is_not_called_safe(tmp_path):
    net = Network()
    x, y = net.tensor((1, 64), "bfloat16"), net.tensor((1, 64), "bfloat16")
    net.inputs.append(x)
    net.operator("ABS", [x], [y])
    path = net.save(tmp_path / "m.tflite")
    words = np.array([0, 1, 2, 0, 0], "<i4").tobytes()
    path.write_bytes(writer.reordered(path.read_bytes(), [0], {OFFLINE_PLAN: words}))
    with pytest.raises(InputError, match="cannot be judged"):
        snugfit.check_tflm_plan(path)


def test_the_summary_says_when_the_file_holds_no_offsets(branches, corpus):
    looping = snugfit.plan_for_tflm(corpus / "models/litert_while.tflite")
    assert "leaves them to the interpreter" in looping.summary()
    assert "without the plan" in snugfit.plan_for_tflm(branches).summary()


def test_a_file_without_offsets_is_reported_as_the_interpreter_places_it(tmp_path):
    """The second result is unused, so the file keeps the greedy rule, which wastes bytes here."""
    net = Network()
    x = y = net.input((1, 96))
    for units in (64, 64, 112):
        y = net.fully_connected(y, units)
    net.fully_connected(x, 16)
    net.operators.insert(0, net.operators.pop())
    model = snugfit.plan_for_tflm(net.save(tmp_path / "m.tflite", [y]))
    assert "leaves them to the interpreter" in model.summary()
    assert model.plan.lower_bound < model.plan.ram == model.head == model.unplanned_head


def with_branch(net, branch, x, path):
    flag, result = net.tensor((1,), "bool"), net.tensor(branch.outputs[0].shape, "float32")
    net.inputs.append(flag)
    sides = {"ThenSubgraphIndex": branch, "ElseSubgraphIndex": branch}
    net.operator("IF", [flag, x], [result], "IfOptions", **sides)
    return net.save(path)


@pytest.mark.needs_tflm
def test_a_branchs_tensors_find_room(tmp_path, capfd):
    side, net = Network(), Network()
    wide = side.fully_connected(side.input((1, 64), "float32"), 320)
    branch, x = side.subgraph(side.fully_connected(wide, 16)), net.input((1, 272), "float32")
    for units in (128, 144, 64):
        x = net.fully_connected(x, units)
    path = with_branch(net, branch, x, tmp_path / "m.tflite")
    assert_same_in_no_more(path, capfd, [[np.ones((1, 272), np.float32), np.ones(1, bool)]])


def test_damage_to_a_later_subgraph_is_reported(tmp_path):
    side, net = Network(), Network()
    branch = side.subgraph(side.fully_connected(side.input((1, 16), "float32"), 16))
    path = with_branch(net, branch, net.input((1, 16), "float32"), tmp_path / "m.tflite")
    content = bytearray(path.read_bytes())
    start = tflite.Model.GetRootAs(content).Subgraphs(1).Tensors(0)._tab.Pos
    content[start : start + 4] = (1 << 30).to_bytes(4, "little")
    path.write_bytes(content)
    with pytest.raises(InputError, match="damaged"):
        snugfit.plan_for_tflm(path)


def test_velas_plan_for_a_branch_is_not_replaced(tmp_path):
    side, net = Network(), Network()
    result = side.tensor((1, 16), "float32")
    side.operator("ethos-u", [side.input((1, 16), "float32")], [result])
    path = with_branch(net, side.subgraph(result), net.input((1, 16), "float32"), tmp_path / "m")
    with pytest.raises(InputError, match="Vela"):
        snugfit.plan_for_tflm(path)


@pytest.mark.needs_tflm
def test_a_variable_in_a_later_subgraph_gets_its_memory(tmp_path, capfd):
    side, net = Network(), Network()
    x, total = side.input((1, 16), "float32"), side.tensor((1, 16), "float32")
    state = side.tensor((1, 16), "float32", variable=True)
    side.operator("ADD", [x, state], [total], "AddOptions")
    x, path = net.input((1, 16), "float32"), tmp_path / "m.tflite"
    first, second = net.subgraph(net.add(x, x)), side.subgraph(total)
    path.write_bytes(write_subgraphs([first, second], ["first", "second"]))
    assert_same_in_no_more(path, capfd, [[np.ones((1, 16), np.float32)]])

    def shadow(words, slots, nodes):
        words[3 + second.tensors.index(state)] = 4096

    with pytest.raises(UnsafePlanError, match="no memory to the variable"):
        snugfit.check_tflm_plan(damaged(path, shadow))


def test_a_negative_offset_is_found(branches):
    def underflow(words, slots, nodes):
        words[slots["wide1"]] = -16

    with pytest.raises(UnsafePlanError, match="before the arena's start: -16"):
        snugfit.check_tflm_plan(damaged(branches, underflow))


def test_the_last_of_several_plans_is_judged(branches):
    content = snugfit.plan_for_tflm(branches).content
    words, alias = Reader(content).offline_plan().copy(), OFFLINE_PLAN.upper()
    words[3:] = 0
    content = writer.reordered(content, range(operator_count(content)), {alias: words.tobytes()})
    branches.write_bytes(content.replace(alias.encode(), OFFLINE_PLAN.encode()))
    with pytest.raises(UnsafePlanError):
        snugfit.check_tflm_plan(branches)


@pytest.mark.needs_tflm
def test_a_loops_condition_and_body_may_share_bytes(corpus, tmp_path, capfd):
    original = (corpus / "models/litert_while.tflite").read_bytes()
    model = tflite.Model.GetRootAs(original)
    counts = [model.Subgraphs(n).TensorsLength() for n in range(model.SubgraphsLength())]
    offsets = [
        1024 * (subgraph > 0) + 64 * index
        for subgraph, count in enumerate(counts)
        for index in range(count)
    ]
    words = np.array([0, len(counts), len(offsets), *offsets], "<i4")
    path, order = tmp_path / "m.tflite", range(operator_count(original))
    path.write_bytes(writer.reordered(original, order, {OFFLINE_PLAN: words.tobytes()}))
    frames = [[np.full(t.shape, 3, t.dtype.numpy) for t in Reader(original).subgraph(0).inputs]]
    assert run(path.read_bytes(), frames, capfd)[0] == run(original, frames, capfd)[0]
    assert snugfit.check_tflm_plan(path) > 1024


def test_velas_plan_is_accepted_and_not_replaced(corpus):
    path = corpus / "models/person_detect_vela.tflite"
    assert snugfit.check_tflm_plan(path) == 74_464  # with its scratch
    with pytest.raises(InputError, match="Vela"):
        snugfit.plan_for_tflm(path)


def test_the_commands(command, branches):
    status, printed = command("check", branches)
    assert status == 2
    assert "no OfflineMemoryAllocation plan" in printed.err
    assert command("plan", branches, "--runtime", "tflm", "-o", "planned.tflite")[0] == 0
    assert command("check", "planned.tflite")[0] == 0
    assert command("plan", branches, "--runtime", "tflm", "-o", branches)[0] == 2
    assert command("plan", branches, "--runtime", "tflm", "--io", "caller")[0] == 2
