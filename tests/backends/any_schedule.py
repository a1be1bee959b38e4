"""Runs a model's kernels on the host in every way that the kernel contract allows.

A scheduler picks one way. Here each operator runs as each of its candidates, in random bands, in
both directions and in place, and every call gets fresh rings with noise outside its footprint.
"""

import ctypes
import math
import subprocess
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

import snugfit
from snugfit.backends.cpu.backend import lower
from snugfit.backends.cpu.kernels import FILES, unpasted_source
from snugfit.backends.cpu.kernels import FOLDER as KERNELS
from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.emitter import emitter_of
from snugfit.cores import core_named
from snugfit.frontends.request import Request
from snugfit.frontends.tflite import read_tflite
from snugfit.ir.buffer import Access, Buffer
from snugfit.ir.graph import Operator
from snugfit.ir.launch import Candidate
from snugfit.passes.padding import fold_padding
from tests.support.reference import random_inputs, run_tflm

KERNEL_FILES = {Path(file).name: KERNELS / file for file in sorted(FILES.values())}
FLAGS = ["-std=c99", "-Wall", "-Wextra", "-Werror", "-Wvla", "-pedantic", "-shared", "-fPIC"]
MARGIN = 32
LONGEST_BAND = 4


def unread_results(net):
    """The results of the operators whose results no other reads."""
    read = {tensor for operator in net.operators for tensor in operator.inputs}
    return [y for operator in net.operators for y in operator.outputs if y not in read]


def lowered(net, cpu="portable"):
    """The graph, with pads folded, and the candidates of each of its operators."""
    graph = fold_padding(read_tflite(net.to_bytes(unread_results(net)), Request()).graph)
    return graph, lower_all(graph, cpu)


@dataclass(frozen=True)
class Lowered:
    operator: Operator
    candidates: list[Candidate]

    @property
    def launches(self):
        return self.candidates[0].launches

    @property
    def has_kernels(self):
        return all(emitter_of(x) for each in self.candidates for x in each.all_launches)


def lower_one(operator, cpu="portable"):
    tensors = (*operator.inputs, *operator.outputs)
    buffers = {tensor: Buffer(tensor.name, tensor.size, tensor=tensor) for tensor in tensors}
    return Lowered(operator, lower(Lowering(operator, core_named(cpu), "cpu", buffers)))


def lower_all(graph, cpu="portable"):
    return [lower_one(operator, cpu) for operator in graph.operators]


def lower_last(net, cpu="portable"):
    return lowered(net, cpu)[1][-1]


def refusal(net):
    """Why the last operator has no kernel."""
    last = lower_last(net)
    assert not last.has_kernels
    return last.launches[0].kernel.name


def assert_matches_tflm(net, folder, inputs=None, cpu="portable"):
    """The host runs another CPU's kernels as plain C."""
    model = net.to_bytes(unread_results(net))
    inputs = random_inputs(model) if inputs is None else inputs
    assert_graph_computes(*lowered(net, cpu), folder, inputs, run_tflm(model, inputs))


def assert_computes(net, folder, inputs, outputs):
    assert_graph_computes(*lowered(net), folder, inputs, outputs)


def assert_graph_computes(graph, lowerings, folder, inputs, outputs, steps=0):
    """Integer results may be off by `steps`."""
    values = {tensor: tensor.data for tensor in graph.tensors if tensor.data is not None}
    values |= zip(graph.inputs, inputs, strict=True)
    expected = dict(zip(graph.outputs, outputs, strict=True))
    machine = _Machine(lowerings, folder)
    for lowering in lowerings:
        output, what = lowering.operator.output, _describe(lowering.operator)
        values[output] = machine.run(lowering, values)
        for number in range(len(lowering.candidates)):
            for upward in (False, True):
                again = machine.run(lowering, values, number, banded=True, upward=upward)
                assert again.tobytes() == values[output].tobytes(), what
        if output in expected:
            wanted = np.reshape(expected[output], output.shape)
            if wanted.dtype.kind == "f":
                np.testing.assert_allclose(values[output], wanted, 1e-5, 1e-6, err_msg=what)
            elif steps:
                np.testing.assert_allclose(
                    values[output], wanted.astype(int), 0, steps, err_msg=what
                )
            else:
                np.testing.assert_array_equal(values[output], wanted, err_msg=what)


def _describe(operator):
    tensors = ", ".join(tensor.describe() for tensor in (*operator.inputs, operator.output))
    return f"{operator.operation} on {tensors}"


def _slots(launch, operand):
    """The shortest ring that holds what any band touches."""
    bands = (range(y, min(y + LONGEST_BAND, launch.height)) for y in range(launch.height))
    return max(1, *(len(operand.rows.touched(band)) for band in bands))


def _initializer(value):
    if isinstance(value, Mapping):
        return "{" + ", ".join(f".{key} = {_initializer(v)}" for key, v in value.items()) + "}"
    if isinstance(value, Sequence):
        return "{" + ", ".join(map(_initializer, value)) + "}"
    if isinstance(value, float):
        return str(value).replace("inf", "INFINITY") if math.isinf(value) else f"{value.hex()}f"
    return str(value)


class _Machine:
    def __init__(self, lowerings, folder):
        self.random = np.random.default_rng(0)
        launches = [
            x for lowering in lowerings for each in lowering.candidates for x in each.all_launches
        ]
        assert not [launch.kernel.name for launch in launches if not emitter_of(launch)]
        lines = ["#include <math.h>", unpasted_source(x.kernel for x in launches)]
        self.tables = {}
        for launch in launches:
            for banded in (False, True):
                fields = dict(launch.kernel.parameters)
                for operand in launch.operands:
                    if operand.rows:
                        slots = _slots(launch, operand) if banded else operand.rows.height
                        fields[operand.name] = {"slots": slots, "bytes": operand.rows.size}
                table = self.tables[launch, banded] = f"table{len(self.tables)}"
                lines.append(f"const {launch.kernel.name}_params {table} = {_initializer(fields)};")
        source, library = folder / "kernels.c", folder / "kernels.so"
        source.write_text("\n".join(lines) + "\n")
        subprocess.run(["cc", *FLAGS, f"-I{KERNELS}", source, "-o", library, "-lm"], check=True)
        self.library = ctypes.CDLL(str(library))

    def run(self, lowered, values, number=0, banded=False, upward=False):
        operator, candidate, memory = lowered.operator, lowered.candidates[number], {}
        for launch in candidate.all_launches:
            for buffer in (operand.buffer for operand in launch.operands):
                known = values[buffer.tensor] if buffer.tensor in operator.inputs else None
                content = buffer.data if known is None else known.tobytes()
                memory[buffer] = np.frombuffer(
                    bytearray(content or self.random.bytes(buffer.size)), np.uint8
                )
        bands, first = [], 0
        while first < candidate.height:
            count = int(self.random.integers(LONGEST_BAND)) + 1 if banded else candidate.height
            bands.append(range(first, min(first + count, candidate.height)))
            first += count
        if upward and not any(launch.kernel.ascending for launch in candidate.launches):
            bands.reverse()

        for launch in candidate.setup:
            self._call(launch, range(launch.height), memory)
        for band in bands:
            for launch in candidate.launches:
                self._call(launch, band, memory, banded, in_place=upward)
        for launch in candidate.finish:
            self._call(launch, range(launch.height), memory)
        output = operator.output
        (result,) = (content for buffer, content in memory.items() if buffer.tensor is output)
        return result.view(output.dtype.numpy).reshape(output.shape)

    def _call(self, launch, rows, memory, banded=False, in_place=False):
        shared = launch.kernel.in_place if in_place else ()
        host = shared[self.random.integers(len(shared))] if shared else None
        blocks, written = {}, []
        for operand in launch.operands:
            size, pieces = self._layout(launch, operand, rows, banded)
            if host and operand.access is Access.WRITE:
                block = blocks[host]
            else:
                block = self.random.integers(0, 256, size + 2 * MARGIN, np.uint8)
            blocks[operand.name] = block
            for here, there in pieces:
                if operand.access in (Access.READ, Access.UPDATE):
                    block[here] = memory[operand.buffer][there]
                if operand.access is not Access.READ:
                    written.append((operand, here, there))

        allowed = {name: block.copy() for name, block in blocks.items()}
        table = ctypes.c_char.in_dll(self.library, self.tables[launch, banded])
        pointers = [ctypes.c_void_p(block.ctypes.data + MARGIN) for block in blocks.values()]
        kernel = getattr(self.library, launch.kernel.name)
        status = kernel(ctypes.byref(table), rows.start, rows.stop, *pointers)
        assert not (launch.kernel.fallible and status), f"{launch.source} returned {status}"

        for operand, here, there in written:
            memory[operand.buffer][there] = blocks[operand.name][here]
            for name in {operand.name, host or operand.name}:
                allowed[name][here] = blocks[name][here]
        for name, block in blocks.items():
            assert np.array_equal(block, allowed[name]), f"{launch.source} strayed in {name}"

    @staticmethod
    def _layout(launch, operand, rows, banded):
        """The size of an operand's memory, and its footprint there and in the buffer."""

        def piece(here, there, size):
            here, there = MARGIN + here, operand.offset + there
            return slice(here, here + size), slice(there, there + size)

        if operand.rows is None:
            return operand.extent, [piece(0, 0, operand.extent)]
        size = operand.rows.size
        slots = _slots(launch, operand) if banded else operand.rows.height
        touched = operand.rows.touched(rows)
        return slots * size, [piece(y % slots * size, y * size, size) for y in touched]


def assert_streams_right(net, folder, cpu):
    """In the smallest schedule, which needs under half of the RAM, and in one halfway there."""
    path = net.save(folder / "model.tflite")
    points = snugfit.trade_off(path, cpu=cpu)
    assert points[-1].ram < points[0].ram / 2
    for point in (points[len(points) // 2], points[-1]):
        verification = snugfit.verify(path, cpu=cpu, optimize="speed", ram=point.ram, runs=1)
        assert verification.ok, verification.summary()
