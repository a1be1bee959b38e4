"""Finds the options for inputs and outputs that would save a third of a plan's RAM.

A hint's figure comes from planning again, which is dear. So the sizes of the ports rule out what
they can, and one plan in which ports cost nothing may rule out all the rest.
"""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import replace

from snugfit.ir.graph import Graph
from snugfit.ir.tensor import Tensor
from snugfit.options import Io, Settings
from snugfit.passes.channels_last import make_channels_last
from snugfit.passes.quantized_ports import quantize_ports
from snugfit.planned import Hint, Model

QUANTIZED_IO, CHANNELS_LAST = "--quantized-io", "--channels-last"
STREAM_INPUT, STREAM_OUTPUT, IO_CALLER = "--stream-input", "--stream-output", "--io caller"

_APPLY: dict[str, Callable[[Settings], Settings]] = {
    QUANTIZED_IO: lambda settings: replace(settings, quantized_io=True),
    CHANNELS_LAST: lambda settings: replace(settings, channels_last=True),
    STREAM_INPUT: lambda settings: replace(settings, stream_input=True),
    STREAM_OUTPUT: lambda settings: replace(settings, stream_output=True),
    IO_CALLER: lambda settings: replace(settings, io=Io.CALLER),
}
# Streaming a port, and leaving it in the caller's memory, save the same bytes.
_STREAMING = (QUANTIZED_IO, CHANNELS_LAST, STREAM_INPUT, STREAM_OUTPUT)
_BORROWING = (QUANTIZED_IO, CHANNELS_LAST, IO_CALLER)

_NEGLIGIBLE = 0.01  # of the RAM: an option that affects less joins no combination
_LUCK = 1.1  # the bounds leave room for a schedule that happens to pack better

_Options = tuple[str, ...]


def find_hints(
    ram: int, models: Sequence[Model], settings: Settings, plan: Callable[[Settings], int | None]
) -> list[Hint]:
    """Each option that saves a third by itself. Failing that, the fewest that do so together.

    `plan` gives the RAM under other settings, or None if the models cannot be planned so.
    """
    return _HintSearch(ram, PortBounds(models, settings), settings, plan).run() if ram else []


class PortBounds:
    """What the sizes of the inputs and outputs alone say of the options not yet given."""

    def __init__(self, models: Sequence[Model], settings: Settings) -> None:
        self._models = [_PortSizes(model) for model in models]
        self.most_saved = {
            option: max(each.affected[option] for each in self._models)
            for option, apply in _APPLY.items()
            if apply(settings) != settings
        }

    def least_ram(self, settings: Settings) -> int:
        return max(each.live_together(settings) for each in self._models)


class _PortSizes:
    def __init__(self, model: Model) -> None:
        graph, state = model.graph, model.feedback
        self._sides = model.inputs, model.outputs
        quantized = _changes(graph, quantize_ports(graph, state, frozenset()))
        turned = _changes(graph, make_channels_last(graph, {*state, *state.values()}, frozenset()))
        self._quantized = quantized

        def streamed(ports: Sequence[Tensor]) -> int:
            """An NCHW frame may also lose a copy that was waiting to be transposed."""
            return max((port.size * (2 if port in turned else 1) for port in ports), default=0)

        self.affected = {
            QUANTIZED_IO: sum(port.size for port in quantized),
            CHANNELS_LAST: sum(port.size for port in turned),
            STREAM_INPUT: streamed(model.inputs),
            STREAM_OUTPUT: streamed(model.outputs),
            IO_CALLER: sum(port.size for port in model.inputs + model.outputs),
        }

    def live_together(self, settings: Settings) -> int:
        """The bytes of all pooled inputs, or of all pooled outputs."""

        def pooled(ports: Sequence[Tensor], streams: bool) -> int:
            stored = (self._quantized.get(p, p) if settings.quantized_io else p for p in ports)
            sizes = sorted((port.size for port in stored), reverse=True)
            return sum(sizes[1:] if streams else sizes)

        streams = settings.stream_input, settings.stream_output
        return 0 if settings.io is Io.CALLER else max(map(pooled, self._sides, streams))


def _changes(before: Graph, after: Graph) -> dict[Tensor, Tensor]:
    pairs = zip(before.inputs + before.outputs, after.inputs + after.outputs, strict=True)
    return {old: new for old, new in pairs if new is not old}


class _HintSearch:
    def __init__(
        self,
        ram: int,
        bounds: PortBounds,
        settings: Settings,
        plan: Callable[[Settings], int | None],
    ) -> None:
        self._ram, self._goal = ram, ram * 2 // 3
        self._bounds, self._settings, self._plan = bounds, settings, plan
        self._most = {o: n for o, n in bounds.most_saved.items() if n >= _NEGLIGIBLE * ram}
        self._planned: dict[_Options, int | None] = {}

    def run(self) -> list[Hint]:
        singles = [(option,) for option in self._most]
        streaming, borrowing = map(self._open, (_STREAMING, _BORROWING))
        if not any(map(self._may_do, (*singles, streaming, borrowing))):
            return []
        if not self._hint(self._open([IO_CALLER])):
            least = self._ram_with(borrowing) if borrowing else self._ram
            if least is not None and least > _LUCK * self._goal:
                return []
        found = list(filter(None, map(self._hint, singles)))
        return found or list(dict.fromkeys(filter(None, map(self._fewest, (streaming, borrowing)))))

    def _open(self, options: Iterable[str]) -> _Options:
        return tuple(option for option in options if option in self._most)

    def _fewest(self, options: _Options) -> Hint | None:
        if not (best := self._hint(options)):
            return None
        for option in sorted(options, key=self._most.__getitem__):
            best = self._hint(tuple(other for other in best.options if other != option)) or best
        return best

    def _hint(self, options: _Options) -> Hint | None:
        ram = self._ram_with(options) if self._may_do(options) else None
        return Hint(options, ram) if ram is not None and ram <= self._goal else None

    def _may_do(self, options: _Options) -> bool:
        most = _LUCK * sum(self._most[option] for option in options)
        return max(self._ram - most, self._bounds.least_ram(self._with(options))) <= self._goal

    def _ram_with(self, options: _Options) -> int | None:
        if options not in self._planned:
            self._planned[options] = self._plan(self._with(options))
        return self._planned[options]

    def _with(self, options: _Options) -> Settings:
        settings = self._settings
        for option in options:
            settings = _APPLY[option](settings)
        return settings
