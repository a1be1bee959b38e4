"""A program as text, before or after planning."""

from collections.abc import Iterable, Iterator

from snugfit.ir.buffer import GLOBAL_SCOPE, Access, Buffer, Operand
from snugfit.ir.launch import Launch, Stream
from snugfit.ir.program import Address, Allocate, Block, Branch, Call, Function, Loop, Program, View

_VERBS = {
    Access.READ: "reads",
    Access.WRITE: "writes",
    Access.UPDATE: "updates",
    Access.SCRATCH: "scratch",
}


def format_program(program: Program) -> str:
    return "\n\n".join("\n".join(_Printer(program).function(f)) for f in program.functions)


class _Printer:
    def __init__(self, program: Program) -> None:
        self._program = program

    def function(self, function: Function) -> Iterator[str]:
        parameters = [f"{self._name(p)}: {_size(p)}" for p in function.parameters]
        yield f"function {_word(function.name)}({', '.join(parameters + _pools(function))}):"
        yield from self._block(function.body)
        for entry in self._program.entries:
            if entry.function is function:
                yield f"  return {self._names(entry.outputs)}".rstrip()

    def _block(self, block: Block) -> Iterator[str]:
        return (f"  {line}" for line in (self._statements(block) if block else ["pass"]))

    def _statements(self, block: Block) -> Iterator[str]:
        for statement in block:
            match statement:
                case Allocate(buffer, address):
                    yield f"{self._name(buffer)} = {self._allocation(buffer, address)}"
                case Launch():
                    yield self._launch(statement)
                case View(buffer, parts):
                    yield f"view {self._name(buffer)} of {self._names(p.source for p in parts)}"
                case Stream(stages, band, upward):
                    yield f"stream {'up' if upward else 'down'} in bands of {band}:"
                    for stage in stages:
                        launch = self._launch(stage.launch)
                        yield f"  at {stage.start} every {stage.period}: {launch}"
                case Call(function, arguments):
                    passed = [*map(self._name, arguments), *_pools(function)]
                    yield f"call {_word(function.name)}({', '.join(passed)})"
                case Loop(body, count, parallel, condition):
                    heading = f"while {self._name(condition.buffer)}" if condition else "loop"
                    yield f"{'parallel ' * parallel}{heading}{f' {count}' if count else ''}:"
                    yield from self._block(body)
                case Branch(condition, then, otherwise):
                    yield f"if {self._name(condition.buffer)}:"
                    yield from self._block(then)
                    yield "else:"
                    yield from self._block(otherwise)

    def _allocation(self, buffer: Buffer, address: Address | None) -> str:
        scope = "" if buffer.scope == GLOBAL_SCOPE else f" in {_word(buffer.scope)}"
        what = f"{buffer.kind.value} {_size(buffer)}{scope}"
        if address is None:
            return f"allocate {what}"
        base = f"@{address.base}" if isinstance(address.base, str) else self._name(address.base)
        return f"{base} + {address.offset}  # {what}"

    def _launch(self, launch: Launch) -> str:
        uses = (
            f"{verb} {', '.join(used)}"
            for access, verb in _VERBS.items()
            if (used := [self._operand(o) for o in launch.operands if o.access is access])
        )
        return f"{_word(launch.kernel.name)} on {launch.device}: {'; '.join(uses)}"

    def _operand(self, operand: Operand) -> str:
        name = self._name(operand.buffer)
        if operand.rows and operand.rows.ring:
            return f"{name} (ring of {operand.rows.ring})"
        if operand.buffer.size in (None, operand.extent):
            return name
        return f"{name}[{operand.offset}:{operand.offset + operand.extent}]"

    def _names(self, buffers: Iterable[Buffer]) -> str:
        return ", ".join(map(self._name, buffers))

    def _name(self, buffer: Buffer) -> str:
        return _word(self._program.ids.get(buffer, buffer.name))


def _word(name: str) -> str:
    return name if name.replace("#", "_").isidentifier() else repr(name)


def _size(buffer: Buffer) -> str:
    return f"[{'?' if buffer.size is None else buffer.size}]"


def _pools(function: Function) -> list[str]:
    return [f"@{pool}" for pool in function.pools]
