"""A model's run function: constant tables, and calls that take them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass

import jinja2

from snugfit.backends.emitter import emitter_of
from snugfit.codegen.interface import Interface
from snugfit.codegen.names import comment
from snugfit.ir.buffer import Buffer, Reach
from snugfit.ir.launch import Launch, Stage, Stream
from snugfit.ir.layout import Layout
from snugfit.ir.program import Address, Block, Branch, Call, Condition, Loop, View, describe

# Functions are written out at each call, so a parameter is just a name for its argument.
_Arguments = Mapping[Buffer, Buffer]


@dataclass(frozen=True)
class CallSite:
    """What a kernel's template is told about one launch."""

    launch: Launch
    prefix: str  # the model's
    table: str  # a name of the launch's own
    rows: str = ""  # the first row and the end, as two arguments
    addresses: tuple[Address, ...] = ()  # of the operands
    pointers: tuple[str, ...] = ()  # the same in C
    handle: str = ""  # of the launch's device, if the kernel needs one
    probed: bool = False  # what it writes to device memory must also go to the operand's pointer


class Body:
    """With `probe`, the harness of `verify` is told of each kernel call and condition."""

    def __init__(
        self, layout: Layout, interface: Interface, environment: jinja2.Environment, probe: bool
    ) -> None:
        self._addresses = layout.program.addresses
        self._interface = interface
        self._environment = environment
        self._probe = probe
        self._bases: dict[str | Buffer, str] = {
            pool.use.pool.name: f"(uint8_t *)pools->{pool.field}"
            if pool.use.pool.external
            else pool.symbol
            for pool in interface.pools
        }
        for struct, ports in (("inputs", interface.inputs), ("outputs", interface.outputs)):
            self._bases |= {port.buffer: f"(uint8_t *){struct}->{port.field}" for port in ports}
        self._bases |= interface.callbacks.items()
        self._tables = {
            step.statement: f"{interface.name}_step{number}"
            for number, step in enumerate(layout.steps)
            if step.entry.function.name == interface.name and isinstance(step.statement, Launch)
        }
        self.fallible = any(launch.kernel.fallible for launch in self._tables)

    def declarations(self) -> Iterator[str]:
        """What the kernels need in the model's header."""
        for launches in self._by_template():
            if text := self._expand(launches[0], "declare", self._interface.name, launches).strip():
                yield text

    def tables(self) -> Iterator[str]:
        name = self._interface.name
        for launches in self._by_template():
            yield from self._expand(launches[0], "define", name, launches).splitlines()
        for launch, table in self._tables.items():
            yield from self._expand(launch, "table", CallSite(launch, name, table)).splitlines()

    def lines(self, block: Block, arguments: _Arguments | None = None) -> Iterator[str]:
        arguments = arguments or {}
        for statement in block:
            match statement:
                case View():
                    yield f"/* {comment(describe(statement))} is a view */"
                case Launch():
                    yield f"/* {_title(statement)} */"
                    yield from self._call(statement, f"0, {statement.height}", arguments)
                case Stream():
                    yield from self._stream(statement, arguments)
                case Call(function, passed):
                    actual = (arguments.get(buffer, buffer) for buffer in passed)
                    inner = dict(zip(function.parameters, actual, strict=True))
                    yield from self.lines(function.body, inner)
                case Branch(condition, then, otherwise):
                    yield f"if ({self._test(condition, arguments)}) {{"
                    yield from _indented(self.lines(then, arguments))
                    yield "} else {"
                    yield from _indented(self.lines(otherwise, arguments))
                    yield "}"
                case Loop(body, condition=Condition() as condition):
                    yield f"while ({self._test(condition, arguments)}) {{"
                    yield from _indented(self.lines(body, arguments))
                    yield "}"
                case Loop():
                    raise NotImplementedError("models have only loops with conditions")

    def pointer(self, address: Address) -> str:
        base = self._bases.get(address.base, "NULL")  # a pool may hold only empty buffers
        return f"{base} + {address.offset}" if address.offset else base

    def _stream(self, stream: Stream, arguments: _Arguments) -> Iterator[str]:
        band = -stream.band if stream.upward else stream.band
        yield f"for (int32_t tick = 0; tick < {stream.ticks}; ++tick) {{"
        yield "  snugfit_band rows;"
        for stages in stream.due_together:
            first = stages[0]
            due = f"tick - {first.start}, {first.period}, {band}, {first.height}"
            for name in dict.fromkeys(_title(stage.launch) for stage in stages):
                yield f"  /* {name} */"
            yield f"  if (snugfit_due({due}, &rows)) {{"
            for stage in stages:
                yield from _indented(_indented(self._call(stage.launch, _rows(stage), arguments)))
            yield "  }"
        yield "}"

    def _call(self, launch: Launch, rows: str, arguments: _Arguments) -> Iterator[str]:
        addresses = tuple(self._address(o.buffer, o.offset, arguments) for o in launch.operands)
        field = self._interface.devices.get(launch.device)
        site = CallSite(
            launch=launch,
            prefix=self._interface.name,
            table=self._tables[launch],
            rows=rows,
            addresses=addresses,
            pointers=tuple(map(self.pointer, addresses)),
            handle=f"devices->{field}" if field else "",
            probed=self._probe,
        )
        yield from self._expand(launch, "call", site).splitlines()
        if launch.kernel.fallible:
            yield "if (status != 0) return status;"
        if self._probe:
            yield "snugfit_probe();"

    def _test(self, condition: Condition, arguments: _Arguments) -> str:
        byte = f"*({self.pointer(self._address(condition.buffer, 0, arguments))})"
        return f"snugfit_probe_condition({byte})" if self._probe else byte

    def _address(self, buffer: Buffer, offset: int, arguments: _Arguments) -> Address:
        buffer = arguments.get(buffer, buffer)
        address = self._addresses.get(buffer) or Address(buffer, 0)
        return Address(address.base, address.offset + offset)

    def _by_template(self) -> Iterable[list[Launch]]:
        by_template = defaultdict(list)
        for launch in self._tables:
            by_template[_template(launch)].append(launch)
        return by_template.values()

    def _expand(self, launch: Launch, name: str, *arguments: object) -> str:
        """One of its template's macros. One that the template lacks gives nothing."""
        macro = getattr(self._environment.get_template(_template(launch)).module, name, None)
        return macro(*arguments) if macro else ""


def _title(launch: Launch) -> str:
    name, tile = comment(describe(launch)), launch.tile
    if tile and tile.axis == "columns":
        return f"{name}, for columns {tile.indices[0]} to {tile.indices[-1]}"
    return f"{name}, in slices of channels" if tile else name


def _rows(stage: Stage) -> str:
    """The first row and the end, in C, for the band in `rows`."""
    if stage.demand is None or stage.demand.reach == Reach():
        return "rows.first, rows.end"
    reach = stage.demand.reach
    ends = {"rows.first": reach.offset, "rows.end": reach.first(-1) + reach.extent}
    return ", ".join(
        f"snugfit_clamp_row({row} * {reach.stride} {'+-'[shift < 0]} {abs(shift)}, "
        f"{stage.launch.height})"
        for row, shift in ends.items()
    )


def _template(launch: Launch) -> str:
    emitter = emitter_of(launch)
    assert emitter, "stand-ins are refused before any C is written"
    return emitter.template


def _indented(lines: Iterable[str]) -> Iterator[str]:
    return (f"  {line}" for line in lines)
