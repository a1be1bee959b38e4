"""`Graph` to `Program`: candidates, order, views, in-place results, overlap and row streaming.

The scheduler works from its own estimate of live bytes, and offers a few schedules for the
caller to rank by real placements. Nothing rests on the estimate: the checker proves the result.
"""

from snugfit.schedule.assembly import assemble
from snugfit.schedule.boundary import Boundary
from snugfit.schedule.directions import orientations
from snugfit.schedule.groups import Schedule
from snugfit.schedule.lowerer import Lowerer
from snugfit.schedule.memories import LikelyMemories
from snugfit.schedule.scheduler import MAX_SLOWDOWN, Scheduler
from snugfit.schedule.techniques import SAVING_CYCLES, Technique

__all__ = [
    "MAX_SLOWDOWN",
    "SAVING_CYCLES",
    "Boundary",
    "LikelyMemories",
    "Lowerer",
    "Schedule",
    "Scheduler",
    "Technique",
    "assemble",
    "orientations",
]
