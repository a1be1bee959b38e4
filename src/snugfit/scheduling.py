"""One prepared model's schedules, and what is reported of the chosen one."""

from collections.abc import Set
from functools import cached_property

from snugfit.codegen.names import identifier
from snugfit.ir.launch import Launch
from snugfit.ir.plan import Model
from snugfit.ir.program import Entry, Program, statements
from snugfit.options import STATE_POOL, Goal, Settings
from snugfit.preparation import PreparedModel
from snugfit.schedule import Kernels, Partition, Scheduler, Technique, assemble, schedule
from snugfit.sizes import align_up


class ScheduledModel:
    def __init__(self, model: PreparedModel, settings: Settings) -> None:
        self.model = model
        self.name = model.name
        self._settings = settings
        self._kernels = Kernels(settings.backends, settings.cpu.name)

    @cached_property
    def scheduler(self) -> Scheduler:
        return self._scheduler(self._settings.techniques)

    def planned(self, chosen: Partition, entry: Entry) -> Model:
        """Credits each technique with what it takes off the peak, given those before it."""
        used: set[Technique] = set()
        plain_peak = peak = self._scheduler(frozenset()).least_peak
        savings = {}
        for technique in (t for t in Technique if t in self._settings.techniques):
            used.add(technique)
            last = used == self._settings.techniques or peak == chosen.peak
            lower = chosen.peak if last else self._scheduler(frozenset(used)).least_peak
            lower = max(lower, chosen.peak)
            savings[technique.value], peak = peak - lower, lower
        return Model(
            self.model.name,
            self.model.path,
            self.model.imported,
            self.model.inputs,
            self.model.outputs,
            self.model.feedback,
            entry,
            self.model.streamed,
            round(chosen.instructions),
            plain_peak,
            self.scheduler.least_peak,
            savings,
            self._settings.request.signature,
            self.model.assignments,
            self.model.scope_copies,
            _required_functions(self.model.name, entry),
        )

    def _scheduler(self, techniques: Set[Technique]) -> Scheduler:
        forms = self.model.graphs(techniques)
        frugal = self._settings.goal is Goal.RAM
        return schedule(forms, self._kernels, self.model.boundary, techniques, frugal)

    @property
    def state_pool_size(self) -> int:
        """Enough for what the model puts there, which is the same under every schedule."""
        buffers = Program((assemble(self.model.name, self.scheduler.fastest),)).addresses
        held = (buffer for buffer in buffers if STATE_POOL.name in buffer.pools)
        return sum(align_up(buffer.size or 0, buffer.alignment) for buffer in held)


def _required_functions(name: str, entry: Entry) -> tuple[str, ...]:
    bodies = (function.body for function in Program((entry,)).functions)
    kernels = (s.kernel for body in bodies for s in statements(body) if isinstance(s, Launch))
    names = (k.extern.format(model=name, name=identifier(k.name)) for k in kernels if k.extern)
    return tuple(dict.fromkeys(names))
