"""One prepared model's schedules, and what is reported of the chosen one."""

from collections.abc import Set
from dataclasses import fields

from snugfit.estimates import Estimates
from snugfit.ir.program import Entry, Program
from snugfit.options import STATE_POOL, Goal, Settings
from snugfit.planned import Model, PlannedModel, Pruned
from snugfit.preparation import PreparedModel
from snugfit.schedule import LikelyMemories, Lowerer, Schedule, Scheduler, Technique, assemble
from snugfit.sizes import align_up


class ScheduledModel:
    def __init__(self, model: PreparedModel, settings: Settings) -> None:
        self.model = model
        self.name = model.name
        self._settings = settings
        operators = model.forms.graphs(settings.techniques)[0].walk()
        memories = LikelyMemories(settings.costs, operators, settings.pins)
        self._lowerer = Lowerer(settings.backends, settings.costs, memories)
        self.scheduler = self._scheduler(settings.techniques)

    @property
    def state_pool_size(self) -> int:
        """Enough for what the model puts there, which is the same under every schedule."""
        buffers = Program((assemble(self.name, self.scheduler.fastest),)).addresses
        held = (buffer for buffer in buffers if STATE_POOL.name in buffer.pools)
        return sum(align_up(buffer.size or 0, buffer.alignment) for buffer in held)

    def planned(self, chosen: Schedule, entry: Entry, estimates: Estimates) -> PlannedModel:
        plain_peak = self._scheduler(frozenset()).least_peak
        savings = self._savings(plain_peak, chosen.peak - chosen.spent)
        if chosen.spent < 0:
            savings[Technique.SCRATCH.value] = -chosen.spent
        return PlannedModel(
            **{field.name: getattr(self.model, field.name) for field in fields(Model)},
            entry=entry,
            cycles=estimates.cycles(entry),
            waits=estimates.waits(entry),
            instructions=estimates.instructions(entry),
            computed=(computed := self.model.forms.without_repeats(chosen.order.graph.form)),
            pruned=Pruned.between(self.model.forms.folded, computed),
            plain_peak=plain_peak,
            least_peak=self.scheduler.least_peak,
            savings=savings,
            spent=max(chosen.spent, 0),
        )

    def _savings(self, peak: int, final: int) -> dict[str, int]:
        """Credits each technique with what it takes off the peak, given those before it."""
        credited = self._settings.techniques - {Technique.SCRATCH}  # which a schedule states itself
        techniques = [each for each in Technique if each in credited]
        savings = {}
        for count, technique in enumerate(techniques, 1):
            idle = self.model.forms.idle
            settled = idle.issuperset(techniques[count:]) or peak == final
            if settled or technique in idle:
                lower = final if settled else peak
            else:
                lower = self._scheduler(set(techniques[:count])).least_peak
            lower = max(lower, final)
            savings[technique.value], peak = peak - lower, lower
        return savings

    def _scheduler(self, techniques: Set[Technique]) -> Scheduler:
        forms, saves_ram = self.model.forms.graphs(techniques), self._settings.goal is Goal.RAM
        return Scheduler(forms, self._lowerer, self.model.boundary, techniques, saves_ram=saves_ram)
