"""A model's run function: constant tables, and calls that take them."""

from collections.abc import Iterator
from itertools import groupby

from snugfit.codegen.interface import Interface
from snugfit.codegen.literals import literal
from snugfit.codegen.names import comment
from snugfit.ir.buffer import Buffer, Operand
from snugfit.ir.launch import Launch, Parameter, Stream
from snugfit.ir.layout import Layout
from snugfit.ir.program import Address, Entry, View, describe, statements

_LINE_LENGTH = 92


class Body:
    """With `probe`, each kernel call is followed by one to `snugfit_probe`, for `verify`."""

    def __init__(self, layout: Layout, entry: Entry, interface: Interface, probe: bool) -> None:
        self._addresses = layout.program.addresses
        self._probe = probe
        self._bases: dict[str | Buffer, str] = {
            pool.use.pool.name: f"(uint8_t *)pools->{pool.field}"
            if pool.use.pool.external
            else pool.symbol
            for pool in interface.pools
        }
        for struct, ports in (("inputs", interface.inputs), ("outputs", interface.outputs)):
            self._bases |= {port.buffer: f"(uint8_t *){struct}->{port.field}" for port in ports}
        if interface.streamed:
            self._bases[interface.streamed.buffer] = "&reader"
        self._tables = {
            step.statement: f"{interface.name}_step{number}"
            for number, step in enumerate(layout.steps)
            if step.entry.function.name == entry.function.name
            and isinstance(step.statement, Launch)
        }
        self._block = entry.function.body
        self.fallible = any(
            isinstance(statement, Launch) and statement.kernel.fallible
            for statement in statements(self._block)
        )

    def tables(self) -> Iterator[str]:
        for launch, table in self._tables.items():
            fields: dict[str, Parameter] = {
                operand.name: {"slots": operand.rows.slots, "bytes": operand.rows.size}
                for operand in launch.operands
                if operand.rows
            }
            fields |= launch.kernel.parameters
            yield f"static const {launch.kernel.name}_params {table} = {{"
            yield from (f"    .{name} = {literal(value)}," for name, value in fields.items())
            yield "};"

    def lines(self) -> Iterator[str]:
        for statement in self._block:
            match statement:
                case View():
                    yield f"/* {comment(describe(statement))} is a view */"
                case Launch():
                    yield f"/* {comment(describe(statement))} */"
                    yield from self._call(statement, f"0, {statement.height}")
                case Stream():
                    yield from self._stream(statement)

    def pointer(self, address: Address) -> str:
        base = self._bases[address.base]
        return f"{base} + {address.offset}" if address.offset else base

    def _stream(self, stream: Stream) -> Iterator[str]:
        ticks = max(stream.ticks_of(stage)[-1] for stage in stream.stages) + 1
        band = -stream.band if stream.upward else stream.band
        yield f"for (int32_t tick = 0; tick < {ticks}; ++tick) {{"
        yield "  snugfit_band rows;"
        for (start, period, height, name), stages in groupby(
            stream.stages, lambda s: (s.start, s.period, s.launch.height, describe(s.launch))
        ):
            yield f"  /* {comment(name)} */"
            yield f"  if (snugfit_due(tick - {start}, {period}, {band}, {height}, &rows)) {{"
            for stage in stages:
                yield from (
                    f"    {line}" for line in self._call(stage.launch, "rows.first, rows.end")
                )
            yield "  }"
        yield "}"

    def _call(self, launch: Launch, rows: str) -> Iterator[str]:
        arguments = ", ".join(
            [f"&{self._tables[launch]}", rows, *map(self._operand, launch.operands)]
        )
        call = f"{launch.kernel.name}({arguments});"
        if launch.kernel.fallible:
            call = f"status = {call}"
        yield from _wrap(call)
        if launch.kernel.fallible:
            yield "if (status != 0) return status;"
        if self._probe:
            yield "snugfit_probe();"

    def _operand(self, operand: Operand) -> str:
        address = self._addresses.get(operand.buffer) or Address(operand.buffer, 0)
        return self.pointer(Address(address.base, address.offset + operand.offset))


def _wrap(call: str) -> list[str]:
    """Breaks lines only between arguments."""
    lines = [""]
    for piece in call.split(", "):
        if lines[-1] and len(lines[-1]) + len(piece) > _LINE_LENGTH:
            lines.append("    ")
        lines[-1] += f"{piece}, "
    return [line.rstrip() for line in lines[:-1]] + [lines[-1].removesuffix(", ")]
