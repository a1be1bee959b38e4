"""The ways of saving RAM. Each can be switched off, to isolate a fault."""

from enum import Enum


class Technique(Enum):
    """In the order in which the summary credits their savings."""

    ORDER = "order"
    FOLDING = "folding"
    PRUNING = "pruning"
    VIEWS = "views"
    IN_PLACE = "in-place"
    OVERLAP = "overlap"
    STREAMING = "streaming"
    TILES = "tiles"
    RECOMPUTE = "recompute"
    SCRATCH = "scratch"


# Those that change the operators, and so the cycles against which a saving of RAM is weighed.
SAVING_CYCLES = frozenset({Technique.FOLDING, Technique.PRUNING, Technique.VIEWS})
