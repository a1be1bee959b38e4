"""Splits an order of jobs into groups, by shortest paths over the places to cut."""

import math
import operator
from collections.abc import Callable
from dataclasses import dataclass

from snugfit.ir.buffer import Buffer
from snugfit.ir.operations import ReadRows
from snugfit.schedule.groups import Group, Groups


@dataclass(frozen=True)
class Partition:
    costs: Groups
    groups: tuple[Group, ...]

    @property
    def peak(self) -> int:
        return max(group.peak for group in self.groups)

    @property
    def instructions(self) -> float:
        return sum(group.instructions for group in self.groups)

    def orientations(self) -> list["Partition"]:
        """The ways to alternate its sweeps' directions, the most promising first."""
        ways = dict.fromkeys(_orient(self, inputs_low) for inputs_low in (False, True))
        return sorted(ways, key=lambda way: way.peak)


def least_peak(costs: Groups) -> int:
    return _best(costs, lambda group: group.peak, max).peak


def fastest(costs: Groups, limit: float = math.inf) -> Partition:
    """The fewest instructions with no group above `limit`, which is at least the least peak."""
    return _best(costs, lambda g: g.instructions if g.peak <= limit else math.inf, operator.add)


def _orient(partition: Partition, inputs_low: bool) -> Partition:
    """Choose directions so that a chain of overlaps stays in place instead of drifting.

    Sweeping down, an output starts below its input; sweeping up, it ends above. So tensors take
    turns at the two ends of the pool, and each group sweeps towards the end that its input is at.
    """
    costs = partition.costs
    low: dict[Buffer, bool] = {}
    groups = []
    for group in partition.groups:
        jobs = costs.jobs[group.start : group.stop]
        main = next(iter(costs.dying(group.start, group.stop) or jobs[0].inputs), None)
        is_low = low.get(main, inputs_low) if main else inputs_low
        stays = group.band is None and (bool(jobs[0].parts) or main in jobs[0].overwritable)
        turned = costs.turned(group) if group.overlaps and is_low else None
        groups.append(turned or group)
        low |= {buffer: is_low if stays else not is_low for job in jobs for buffer in job.outputs}
    return Partition(costs, tuple(groups))


def _best(
    costs: Groups, weigh: Callable[[Group], float], combine: Callable[[float, float], float]
) -> Partition:
    # An input that comes by rows is the first job, and is not to be stored if it need not be.
    first_cut = 1
    if isinstance(costs.jobs[0].task.operator.operation, ReadRows):
        first_cut = costs.first_cut_without(costs.jobs[0].outputs[0])

    scores = [0.0] + [math.inf] * len(costs.jobs)
    last: dict[int, Group] = {}
    for stop in range(first_cut, len(costs.jobs) + 1):
        for bound in costs.bounds(stop):
            if combine(scores[bound.start], weigh(bound)) < scores[stop]:
                for group in costs.options(bound.start, stop):
                    score = combine(scores[group.start], weigh(group))
                    if score < scores[stop]:
                        scores[stop], last[stop] = score, group
    groups = [last[len(costs.jobs)]]
    while groups[-1].start:
        groups.append(last[groups[-1].start])
    return Partition(costs, tuple(reversed(groups)))
