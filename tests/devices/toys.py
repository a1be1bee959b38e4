"""Small graphs, boards and backends for the tests of device planning."""

from dataclasses import replace
from itertools import count
from pathlib import Path
from unittest.mock import patch

import numpy as np

from snugfit.backends import Backend, backend_for
from snugfit.backends.cpu.backend import lower
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.dma import firmware_copy
from snugfit.board import Board, Device, Pool
from snugfit.cores import PORTABLE
from snugfit.devices import VirtualDevice
from snugfit.devices.board_devices import BoardDevices
from snugfit.frontends.budget import Budget
from snugfit.frontends.imported import ImportedModel
from snugfit.ir import operations as ops
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.tensor import DType, Tensor
from snugfit.options import settle
from snugfit.preparation import prepare

ADD, MUL = ops.Elementwise(ops.Arithmetic.ADD), ops.Elementwise(ops.Arithmetic.MULTIPLY)
LESS = ops.Elementwise(ops.Arithmetic.LESS)
CPU, DSP, NPU, GPU = (VirtualDevice(id=name) for name in ("cpu", "dsp", "npu", "gpu"))
OPEN = VirtualDevice()
KINDS = {"cpu": "portable", "dsp": "cortex-m4", "third": "portable", "dma": "dma"}
KINDS |= {"npu": "toy-npu", "gpu": "toy-gpu", "gpu2": "toy-gpu"}


class ToyNpu(Backend):
    """Takes additions, and runs them with the CPU's kernels."""

    type = "npu"

    def refusals(self, graph):
        return {op: "it only adds" for op in graph.operators if op.operation != ADD}

    def lower(self, operator, buffers):
        return lower(Lowering(operator, PORTABLE, self.device.name, buffers))


class ToyGpu(ToyNpu):
    """Its scopes are all dense. An operator's type says what it reads and writes.

    "READ:a,b" asks for those scopes, and "WRITE:a,b" can write only those and the global one.
    """

    type = "gpu"
    transfers = True

    def refusals(self, graph):
        return {op: "it is the CPU's" for op in graph.operators if op.source.type == "CPU"}

    def requested_scopes(self, operator):
        return _listed(operator, "READ") or super().requested_scopes(operator)

    def can_write(self, operator, scope):
        return scope in ("global", *(_listed(operator, "WRITE") or [scope]))

    def lower(self, operator, buffers):
        if isinstance(operator.operation, ops.DeviceCopy) and operator.operation.sides:
            return [firmware_copy(operator, self.device.name, buffers)]
        return super().lower(operator, buffers)


def _listed(operator, verb):
    words = dict(word.partition(":")[::2] for word in operator.source.type.split())
    return words[verb].split(",") if verb in words else []


def toy_backend_for(device, *context):
    return {"toy-npu": ToyNpu, "toy-gpu": ToyGpu}.get(device.kind, backend_for)(device, *context)


def board(devices, **pools):
    """`board("cpu dsp", near="cpu", far="dsp")`. Without pools, all devices share one."""
    declared = tuple(Device(name, KINDS[name]) for name in devices.split())
    workspace = tuple(Pool(name, devices=tuple(reach.split())) for name, reach in pools.items())
    return Board(declared, workspace or Board.workspace_pools)


def toy_devices(devices, **pools):
    given = board(devices, **pools) if isinstance(devices, str) else devices
    return BoardDevices({d.name: toy_backend_for(d, given) for d in given.devices}, "cpu")


def imported(graph):
    return ImportedModel(graph, Budget(0), canonical=True)


def prepared(graph, devices, places=(), pins=None):
    """Runs the passes, but for those that save RAM."""
    settings = settle({"board": devices.board, "optimize": "none"})
    settings = replace(settings, places=tuple(places), pins=pins or {})
    with (
        patch("snugfit.options.backend_for", toy_backend_for),
        patch("snugfit.preparation.read_model", return_value=imported(graph)),
    ):
        return prepare("toy", [Path("toy.tflite")], settings)


class Sketch:
    """Each operator goes by the name of its first output."""

    _numbers = count()

    def __init__(self):
        self.inputs, self.operators = [], []

    def input(self, name, shape=(4,), dtype=DType.FLOAT32):
        self.inputs.append(Tensor(name, shape, dtype))
        return self.inputs[-1]

    def constant(self, name, value=1.0, shape=(4,)):
        return Tensor(name, shape, DType.FLOAT32, data=np.full(shape, value, np.float32))

    def many(self, operation, inputs, outputs, type=None, **fields):
        default = {ADD: "ADD", MUL: "MUL"}.get(operation, operation.__class__.__name__)
        source = Source(type or default, outputs[0].name, next(self._numbers))
        self.operators.append(Operator(operation, tuple(inputs), tuple(outputs), source, **fields))
        return outputs

    def op(self, name, operation, *inputs, **fields):
        dtype = DType.BOOL if operation == LESS else inputs[0].dtype
        return self.many(operation, inputs, [Tensor(name, inputs[0].shape, dtype)], **fields)[0]

    def add(self, name, a, b=None, **fields):
        return self.op(name, ADD, a, b or a, **fields)

    def mul(self, name, a, b=None, **fields):
        return self.op(name, MUL, a, b or a, **fields)

    def hint(self, name, x, device, **flags):
        return self.op(name, ops.OnDevice(device, **flags), x)

    def copy(self, name, x, source, destination):
        return self.op(name, ops.DeviceCopy(source, destination), x)

    def branch(self, name, condition, then, otherwise, x):
        return self.many(ops.If(then, otherwise), [condition, x], [replace(x, name=name)])[0]

    def loop(self, name, condition, body, x, *fixed):
        return self.many(ops.While(condition, body), [x, *fixed], [replace(x, name=name)])[0]

    def graph(self, *outputs):
        return Graph(tuple(self.inputs), outputs, tuple(self.operators))


def function(build, shape=(4,)):
    """The graph that `build(sketch, parameter)` makes."""
    sketch = Sketch()
    return sketch.graph(build(sketch, sketch.input("parameter", shape)))


def branching(then, otherwise=None):
    """before -> If -> after, on a computed condition."""
    s = Sketch()
    x, level = s.input("x"), s.input("level", (1,))
    condition = s.op("condition", LESS, s.mul("square", level), s.constant("half", 0.5, (1,)))
    otherwise = otherwise or function(lambda f, p: f.mul("otherwise", p))
    return s, s.branch("if", condition, then, otherwise, s.mul("before", x))


def looping(body):
    """Runs `body` on a number until that reaches 100."""
    s = Sketch()
    start = s.add("before", s.mul("square", s.input("x", (1,))), s.constant("two", 2, (1,)))
    test = function(lambda f, p: f.op("again", LESS, p, f.constant("end", 100, (1,))), (1,))
    return s, s.loop("while", test, function(body, (1,)), start)


def where(graph):
    """Each operator's device by its name, less the copies."""
    return {op.source.name: op.device for op in graph.walk() if op not in copies(graph)}


def copies(graph):
    return [op for op in graph.walk() if isinstance(op.operation, ops.DeviceCopy)]


def crossings(graph):
    return [(op.operation.source.id, op.operation.destination.id) for op in copies(graph)]


def outline(graph):
    """All that planning decides, as a value that compares by content."""

    def names(tensors):
        return [(tensor.name, tensor.scope) for tensor in tensors]

    return names(graph.outputs), [
        (op.source, op.device, op.signature, names(op.inputs), names(op.outputs))
        + (() if op.subgraphs else (op.operation,))
        for op in graph.walk()
    ]
