"""Chooses which streams run from the last row to the first.

Running down, an output starts below its input; running up, it ends above. So tensors take turns at
the two ends of the pool, and each stream runs towards the end that its input is at. That keeps a
chain of overlaps in place instead of drifting.
"""

from dataclasses import replace

from snugfit.ir.buffer import Buffer
from snugfit.schedule.groups import Schedule, stream_group


def orientations(schedule: Schedule) -> list[Schedule]:
    """The ways to alternate its streams' directions, the most promising first."""
    ways = dict.fromkeys(_orient(schedule, inputs_low) for inputs_low in (False, True))
    return sorted(ways, key=lambda way: way.peak)


def _orient(schedule: Schedule, inputs_low: bool) -> Schedule:
    order = schedule.order
    low: dict[Buffer, bool] = {}
    groups = []
    for group in schedule.groups:
        operators = order.operators[group.start : group.stop]
        main = next(iter(order.dying(group.start, group.stop) or operators[0].inputs), None)
        is_low = low.get(main, inputs_low) if main else inputs_low
        shares = bool(operators[0].parts) or main in group.chosen[0].overwritable
        stays = shares and group.band is None
        if group.band and group.overlaps and is_low:
            turned = stream_group(
                order, group.start, group.stop, group.lean, group.band, upward=True
            )
            group = replace(turned, chosen=group.chosen) if turned else group
        groups.append(group)
        low |= {
            buffer: is_low if stays else not is_low for op in operators for buffer in op.outputs
        }
    return Schedule(order, tuple(groups))
