"""The names and signatures that a model's header declares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass, replace

import numpy as np

from snugfit.backends.emitter import emitter_of
from snugfit.board import PoolKind
from snugfit.codegen.accessors import FIELD_MACROS, Accessor, name_accessors
from snugfit.codegen.names import Namespace, identifier
from snugfit.ir.buffer import Buffer, BufferKind
from snugfit.ir.launch import Launch
from snugfit.ir.layout import PoolUse
from snugfit.ir.operations import NOT_READY, Halt
from snugfit.ir.program import Address, Allocate, Entry
from snugfit.ir.tensor import DType, Tensor
from snugfit.planned import ChangedPort, HoppingPort, PlannedModel, PlannedModels, StreamedPort

# What follows a model's name in its functions and types.
_SYMBOLS = (
    "run",
    "reset",
    "map_inputs",
    "map_outputs",
    "row_reader",
    "row_writer",
    "check_weights",
)
_POOL_MACROS = ("SIZE", "ALIGNMENT", "DATA", "CRC32")
_CONVERTED = (DType.INT8, DType.UINT8, DType.INT16, DType.UINT16)  # which floats hold exactly

_PortNames = Iterator[tuple[str, tuple[Accessor, ...]]]  # of each port: its field and accessors


@dataclass(frozen=True)
class Port:
    """An input or output."""

    field: str  # in its struct
    macro: str  # what its macros start with
    tensor: Tensor
    buffer: Buffer
    address: Address | None  # None in the caller's memory
    alignment: int
    change: ChangedPort | None  # from what the file has
    hopping: HoppingPort | None
    accessors: tuple[Accessor, ...]  # at least one
    rows: int | None = None  # in which it passes through a callback

    @property
    def steps(self) -> range | None:
        """What it can hold, less its zero point. None if the header does not convert it."""
        dtype, quantization = self.tensor.dtype, self.tensor.quantization
        if not quantization or quantization.per_channel or dtype not in _CONVERTED:
            return None
        limits = np.iinfo(dtype.numpy)
        steps = range(limits.min - self.tensor.zero, limits.max - self.tensor.zero + 1)
        return steps if 0 in steps and 0 < quantization.scales[0] < np.inf else None


@dataclass(frozen=True)
class PoolNames:
    use: PoolUse
    field: str  # in the pools struct, if it is external
    symbol: str  # of its array, if it is internal
    macro: str

    @property
    def constant(self) -> bool:
        return self.use.pool.kind is PoolKind.CONSTANT


@dataclass(frozen=True)
class Interface:
    """`run` takes, in this order: inputs and outputs if `borrows`, the pools struct if there are
    `external` pools, the devices struct if there are `devices`, and then a callback and its
    context for a streamed input, and for a streamed output.
    """

    name: str
    inputs: tuple[Port, ...]  # without the streamed one
    outputs: tuple[Port, ...]  # likewise
    streamed_input: Port | None  # its tensor is the frame, its buffer the callback
    streamed_output: Port | None
    borrows: bool
    pools: tuple[PoolNames, ...]  # the external ones, and the internal ones in use
    devices: Mapping[str, str]  # fields by name, of those whose handles the firmware passes
    halves_to_even: bool  # in quantizing, as ONNX has it; TFLite rounds them away from zero
    not_ready: int | None  # the status of a run that halts early, if any may

    @property
    def external(self) -> tuple[PoolNames, ...]:
        return tuple(pool for pool in self.pools if pool.use.pool.external)

    @property
    def weights(self) -> tuple[PoolNames, ...]:
        """The external constant pools that hold anything."""
        return tuple(pool for pool in self.pools if pool.use.stamped)

    @property
    def callbacks(self) -> dict[Buffer, str]:
        """What kernels are passed in place of a streamed port's address."""
        ports = {"&reader": self.streamed_input, "&writer": self.streamed_output}
        return {port.buffer: pointer for pointer, port in ports.items() if port}

    @property
    def sides(self) -> dict[str, tuple[Port, ...]]:
        """With the streamed ones."""
        return {
            "input": tuple(filter(None, (self.streamed_input, *self.inputs))),
            "output": tuple(filter(None, (self.streamed_output, *self.outputs))),
        }

    @property
    def ports(self) -> tuple[Port, ...]:
        return self.sides["input"] + self.sides["output"]

    @property
    def pool_parameters(self) -> dict[str, str]:
        """Types by name. `map_inputs` and `map_outputs` take these."""
        return {"pools": f"struct {self.name}_workspace_pools *"} if self.external else {}

    @property
    def run_parameters(self) -> dict[str, str]:
        parameters = {}
        if self.borrows and self.inputs:
            parameters["inputs"] = f"struct {self.name}_inputs *"
        if self.borrows and self.outputs:
            parameters["outputs"] = f"struct {self.name}_outputs *"
        parameters |= self.pool_parameters
        if self.devices:
            parameters["devices"] = f"struct {self.name}_devices *"
        if self.streamed_input:
            parameters |= {"read_row": f"{self.name}_row_reader ", "context": "void *"}
        if self.streamed_output:
            parameters |= {"write_row": f"{self.name}_row_writer ", "write_context": "void *"}
        return parameters


def pool_symbol(plan: PlannedModels, use: PoolUse) -> str:
    return f"{plan.name}_{identifier(use.pool.name)}_pool"


def interfaces_of(plan: PlannedModels) -> list[Interface]:
    """One for each model."""
    names = _port_names(plan)
    return [_interface(plan, model, names[model.name]) for model in plan.models]


def _interface(plan: PlannedModels, model: PlannedModel, names: _PortNames) -> Interface:
    upper, entry = model.name.upper(), model.entry
    alignments = {use.pool.name: use.alignment for use in plan.layout.pools}

    def port(tensor: Tensor, buffer: Buffer) -> Port:
        field, accessors = next(names)
        change, hopping = model.changed_ports.get(tensor), model.hopping_ports.get(tensor)
        address = plan.layout.program.addresses.get(buffer)
        alignment = buffer.alignment
        if address and isinstance(address.base, str):
            multiple = alignments[address.base] | address.offset
            alignment = multiple & -multiple
        macro = f"{upper}_{field.upper()}"
        return Port(field, macro, tensor, buffer, address, alignment, change, hopping, accessors)

    inputs = list(map(port, model.inputs, entry.inputs))
    outputs = list(map(port, model.outputs, entry.outputs))
    read, written = _take(inputs, model.streamed_input), _take(outputs, model.streamed_output)
    return Interface(
        name=model.name,
        inputs=tuple(inputs),
        outputs=tuple(outputs),
        streamed_input=read,
        streamed_output=written,
        borrows=any(port.buffer in entry.function.parameters for port in (*inputs, *outputs)),
        pools=tuple(_pools(plan, model)),
        devices={
            launch.device: identifier(launch.device)
            for launch in plan.layout.launches_in(model.name)
            if (emitter := emitter_of(launch)) and emitter.needs_handle
        },
        halves_to_even=not model.files[0].imported.is_tflite,
        not_ready=next(
            (NOT_READY for x in model.graph.walk() if isinstance(x.operation, Halt)), None
        ),
    )


def resets(entry: Entry) -> Iterator[Allocate]:
    """The state that a model's reset function fills, by repeating each buffer's `initial`."""
    declared = (each for each in entry.function.body if isinstance(each, Allocate))
    state = (each for each in declared if each.buffer.kind is BufferKind.STATE)
    return (each for each in state if each.address and each.buffer.size and each.buffer.initial)


def function_called(model: str, launch: Launch) -> str:
    """The C function that does a launch's work."""
    if (emitter := emitter_of(launch)) and emitter.extern:
        return emitter.extern.format(model=model, name=identifier(launch.kernel.name))
    return launch.kernel.name


def required_functions(plan: PlannedModels) -> list[str]:
    """Those that the library calls and the firmware must supply."""
    names = (
        function_called(model.name, launch)
        for model in plan.models
        for launch in plan.layout.launches_in(model.name)
        if (emitter := emitter_of(launch)) and emitter.extern
    )
    return list(dict.fromkeys(names))


def _pools(plan: PlannedModels, model: PlannedModel) -> Iterator[PoolNames]:
    for use in plan.layout.pools:
        if use.size or use.pool.external:
            field = identifier(use.pool.name)
            macro = f"{model.name}_{field}_{use.pool.kind.name}_POOL".upper()
            yield PoolNames(use, field, pool_symbol(plan, use), macro)


def _take(ports: list[Port], streamed: StreamedPort | None) -> Port | None:
    """Removes the streamed port from the list."""
    if streamed is None:
        return None
    port, frame = ports.pop(streamed.position), streamed.frame
    return replace(port, tensor=frame if streamed.interleaved else port.tensor, rows=frame.height)


def _port_names(plan: PlannedModels) -> dict[str, _PortNames]:
    """Each model's inputs and then outputs. One file includes the headers of all the models."""
    taken: list[str] = []
    symbols = required_functions(plan) + [pool_symbol(plan, use) for use in plan.layout.pools]
    for model in plan.models:
        taken += (f"{model.name.upper()}_{total}_SIZE" for total in ("WORKSPACE", "CONSTANTS"))
        taken += (f"{pool.macro}_{fact}" for pool in _pools(plan, model) for fact in _POOL_MACROS)
        tables = (f"step{number}" for number in range(len(plan.layout.steps)))
        symbols += (f"{model.name}_{symbol}" for symbol in (*_SYMBOLS, *tables))
    names = Namespace(taken, symbols)
    fields = {
        model.name: [
            names.claim(model.name, tensor.name, FIELD_MACROS)
            for tensor in (*model.inputs, *model.outputs)
        ]
        for model in plan.models
    }
    accessors = {x.name: name_accessors(x, fields[x.name], names) for x in plan.models}
    return {name: zip(fields[name], accessors[name], strict=True) for name in fields}
