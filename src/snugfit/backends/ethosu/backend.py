"""The steps by which a graph's operators become calls to an Ethos-U's driver."""

from collections.abc import Iterator, Mapping
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace
from functools import cached_property, partial
from typing import Any

from snugfit.backends.backend import Backend
from snugfit.backends.ethosu import CUSTOM_NAME, OWN_INPUTS, is_compiled, support
from snugfit.backends.ethosu.executable import Executable, NpuPart, read_executable
from snugfit.backends.ethosu.hardware import Memories
from snugfit.backends.ethosu.invocations import invocations
from snugfit.backends.ethosu.lowering import NpuLowering
from snugfit.backends.ethosu.parts import Segment, turns
from snugfit.backends.ethosu.precompiled import adopt
from snugfit.backends.ethosu.vela import Vela, VelaError
from snugfit.errors import InputError
from snugfit.ir.buffer import Buffer
from snugfit.ir.graph import Graph, Operator, Source
from snugfit.ir.launch import Candidate
from snugfit.ir.layout import Layout
from snugfit.ir.tensor import Tensor

_PART = "NPU_PART"  # the type of a part that is made here, and not read from the file


class EthosUBackend(Backend):
    type = "npu"

    @cached_property
    def _vela(self) -> Vela:
        memories = Memories.of(self.board, self.device.name, self.device.kind)
        return Vela(self.device.kind, memories, self.saves_ram)

    def refusals(self, graph: Graph) -> Mapping[Operator, str]:
        return support.refusals(graph, self._vela)

    def prepare(self, graph: Graph) -> Graph:
        own = [operator for operator in graph.operators if operator.device == self.device.name]
        if not own:
            return graph
        if any(map(is_compiled, own)):
            return adopt(graph, self.device, self._vela.memories, apart=self.reuses_memory)
        return replace(graph, operators=tuple(self._merge(graph)))

    def lower(self, operator: Operator, buffers: Mapping[Tensor, Buffer]) -> list[Candidate]:
        part = operator.operation
        assert isinstance(part, NpuPart)
        actual = (buffers[tensor] for tensor in operator.inputs + operator.outputs)
        ports = dict(zip(part.ports, actual, strict=True))
        lowering = NpuLowering(
            operator,
            part,
            ports,
            device=self.device.name,
            host=self.host,
            memories=self._vela.memories,
        )
        return list(map(lowering.candidate, part.executables))

    def check(self, layout: Layout) -> None:
        for invocation in invocations(layout, self.device.name):
            invocation.check()

    def require_emulator(self, layout: Layout) -> None:
        calls = list(invocations(layout, self.device.name))
        if parts := len(calls):
            source = calls[0].launch.source
            is_precompiled = source is not None and source.type != _PART
            file = ", and use the file that was given to Vela" * is_precompiled
            raise InputError(
                f"no emulator runs an Ethos-U, so the results of {self.device.name!r} cannot be "
                "verified. The plan's data flow has been checked, and so has every address in "
                f"its {parts} command stream{'s' * (parts > 1)}. To verify the model on the CPU "
                f"alone, add --place '*={self.host}'{file}"
            )

    def describe(self, layout: Layout) -> Mapping[str, Any]:
        calls = list(invocations(layout, self.device.name))
        warnings = [
            f"The model's commands are for an {kind}, and the driver of an {self.device.kind} "
            "will refuse them; compile the original model instead."
            for kind in sorted({call.payload.kind for call in calls} - {self.device.kind})
        ]
        if calls and not any(
            pool.section or pool.external or pool.devices for pool in self.board.pools
        ):
            warnings.append(
                f"Your linker decides where the pools lie, and the {self.device.kind} must reach "
                "them there, which rules out most chips' TCM. A board file can give them sections."
            )
        return {"parts": [call.describe(layout) for call in calls], "warnings": warnings}

    def _merge(self, graph: Graph) -> Iterator[Operator]:
        for run in turns(graph, self.device.name):
            if any(operator.device != self.device.name for operator in run.operators):
                yield from run.operators
            elif run.only_reshapes:  # which --place has left without their neighbours
                yield from (replace(operator, device=self.host) for operator in run.operators)
            else:
                # Inputs and outputs lie either in the scratch or in regions of their own.
                with ThreadPoolExecutor() as threads:
                    executables = tuple(threads.map(partial(self._compile, run), (False, True)))
                part = NpuPart(executables, run.inputs + run.outputs)
                source = Source(_PART, run.outputs[-1].name, None)
                yield Operator(part, run.inputs, run.outputs, source, self.device.name)

    def _compile(self, run: Segment, separate_regions: bool) -> Executable:
        try:
            result = self._vela.compile(run.origins, run.inputs, run.outputs, separate_regions)
            if [node.custom_name for node in result.nodes] != [CUSTOM_NAME]:
                raise VelaError("it does not make one command stream of them")
            (node,) = result.nodes
            inputs, outputs = (
                [result.tensors[tensor.name] for tensor in tensors if tensor]
                for tensors in (node.inputs[OWN_INPUTS:], node.outputs)
            )
            if set(outputs) != set(run.outputs):
                raise VelaError("it leaves out some of their results")
            return read_executable(node, inputs, outputs)
        except (VelaError, InputError) as error:
            raise InputError(
                f"Vela cannot compile from {run.operators[0].source} to "
                f"{run.operators[-1].source}: {error}; move some of them to the CPU with --place"
            ) from None
