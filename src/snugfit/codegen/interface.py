"""The names and signatures that a model's header declares."""

from collections.abc import Iterator, Mapping
from dataclasses import dataclass

from snugfit.backends.emitter import emitter_of
from snugfit.board import PoolKind
from snugfit.codegen.names import Namespace, identifier
from snugfit.ir.buffer import Buffer, BufferKind
from snugfit.ir.launch import Launch
from snugfit.ir.layout import PoolUse
from snugfit.ir.program import Address, Allocate, Entry
from snugfit.ir.tensor import Tensor
from snugfit.planned import PlannedModel, PlannedModels

_TENSOR_MACROS = (
    *("SIZE", "RANK", "SHAPE", "TYPE", "SCALE", "ZERO_POINT", "ALIGNMENT"),
    *("ROWS", "ROW_SIZE"),
)
_POOL_MACROS = ("SIZE", "ALIGNMENT", "DATA")


@dataclass(frozen=True)
class Port:
    """An input or output."""

    field: str  # in its struct
    macro: str  # what its macros start with
    tensor: Tensor
    buffer: Buffer
    address: Address | None  # None in the caller's memory
    alignment: int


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
    `external` pools, the devices struct if there are `devices`, and `read_row` and `context` if an
    input is streamed.
    """

    name: str
    inputs: tuple[Port, ...]  # without the streamed one
    outputs: tuple[Port, ...]
    streamed_input: Port | None  # its tensor is the frame, its buffer the callback
    borrows: bool
    pools: tuple[PoolNames, ...]  # the external ones, and the internal ones in use
    devices: Mapping[str, str]  # fields by name, of those whose handles the firmware passes

    @property
    def external(self) -> tuple[PoolNames, ...]:
        return tuple(pool for pool in self.pools if pool.use.pool.external)

    @property
    def callbacks(self) -> dict[Buffer, str]:
        """What kernels are passed in place of a streamed port's address."""
        return {self.streamed_input.buffer: "&reader"} if self.streamed_input else {}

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
        return parameters


def pool_symbol(plan: PlannedModels, use: PoolUse) -> str:
    return f"{plan.name}_{identifier(use.pool.name)}_pool"


def interface_of(plan: PlannedModels, model: PlannedModel) -> Interface:
    upper, entry = model.name.upper(), model.entry
    fields = iter(_fields(plan)[model.name])
    alignments = {use.pool.name: use.alignment for use in plan.layout.pools}

    def port(tensor: Tensor, buffer: Buffer) -> Port:
        field = next(fields)
        address = plan.layout.program.addresses.get(buffer)
        alignment = buffer.alignment
        if address and isinstance(address.base, str):
            multiple = alignments[address.base] | address.offset
            alignment = multiple & -multiple
        return Port(field, f"{upper}_{field.upper()}", tensor, buffer, address, alignment)

    inputs = list(map(port, _inputs(model), entry.inputs))
    streamed = inputs.pop(model.streamed_input.position) if model.streamed_input else None
    outputs = tuple(map(port, model.outputs, entry.outputs))
    return Interface(
        name=model.name,
        inputs=tuple(inputs),
        outputs=outputs,
        streamed_input=streamed,
        borrows=any(port.buffer in entry.function.parameters for port in (*inputs, *outputs)),
        pools=tuple(_pools(plan, model)),
        devices={
            launch.device: identifier(launch.device)
            for launch in plan.layout.launches_in(model.name)
            if (emitter := emitter_of(launch)) and emitter.needs_handle
        },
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


def _inputs(model: PlannedModel) -> list[Tensor]:
    tensors = list(model.inputs)
    if model.streamed_input:
        tensors[model.streamed_input.position] = model.streamed_input.frame
    return tensors


def _fields(plan: PlannedModels) -> dict[str, list[str]]:
    """Each model's inputs and then outputs. One file includes the headers of all the models."""
    taken: list[str] = []
    for model in plan.models:
        taken += (f"{model.name.upper()}_{total}_SIZE" for total in ("WORKSPACE", "CONSTANTS"))
        taken += (f"{pool.macro}_{fact}" for pool in _pools(plan, model) for fact in _POOL_MACROS)
    names = Namespace(taken)
    return {
        model.name: [
            names.claim(model.name, tensor.name, _TENSOR_MACROS)
            for tensor in (*_inputs(model), *model.outputs)
        ]
        for model in plan.models
    }
