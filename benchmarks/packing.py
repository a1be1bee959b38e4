"""The offset solver beside omnimalloc, on public buffer lists and on generated ones."""

import multiprocessing
import resource
import sys
import time
from collections.abc import Callable, Iterator
from concurrent.futures import ProcessPoolExecutor
from dataclasses import dataclass, replace
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.corpus import public_files
from benchmarks.markdown import Cell, table
from snugfit.solver import NoPlacementError, Table, check_offsets, pack, read_table

SECONDS = 10
CAPACITY = 1_048_576
# With fewer than six threads, omnimalloc's search never aims at the lower bound.
PEER_THREADS = 8
# That search lists all conflicting pairs, which takes gigabytes beyond this.
MOST_BUFFERS_PEER_SEARCHES = 20_000


@dataclass(frozen=True)
class Result:
    size: int
    seconds: float
    megabytes: int = 0


def traces(corpus: Path) -> str:
    """Both get the same time on every trace. Takes about four minutes."""
    rows: list[list[Cell]] = []
    ours, theirs, reached, never_above = [], [], 0, True
    for path in _paths(corpus):
        buffers = read_table(path)
        bound = _most_live(buffers)
        mine, peers = _as_given(path), [_apart(_omnimalloc, buffers, None)]
        if len(buffers) <= MOST_BUFFERS_PEER_SEARCHES:
            peers.append(_apart(_omnimalloc, buffers, SECONDS))
        peer = min(peers, key=lambda result: (result.size, result.seconds))
        rows.append([_name(path), len(buffers), bound, *_cells(mine, bound), *_cells(peer, bound)])
        never_above &= mine.size <= peer.size
        if _is_challenging(path) and mine.size == bound:
            reached += 1
            # Where omnimalloc misses the bound, its time is only the limit that it was given.
            if peer.size == bound:
                ours.append(mine.seconds)
                theirs.append(peer.seconds)
    header = ["Trace", "Buffers", "Most live", "Snugfit above", "s", "omnimalloc above", "s"]
    return (
        f"{table(header, rows)}\n\n"
        f"Snugfit is {'never' if never_above else 'SOMETIMES'} above omnimalloc's best. It reaches "
        f"the bound on {reached} challenging instances. On the {len(ours)} where omnimalloc does "
        f"too, Snugfit takes {sum(ours):.2f} s together and omnimalloc {sum(theirs):.2f} s."
    )


def capacity(corpus: Path) -> str:
    """The challenging instances within their capacity. Takes a second."""
    rows: list[list[Cell]] = []
    for variant, change in VARIANTS.items():
        paths = list(filter(_is_challenging, _paths(corpus)))
        fitted, started = 0, time.perf_counter()
        for path in paths:
            buffers, seed = change(read_table(path))
            try:
                pack(buffers, capacity=CAPACITY, seed=seed)
            except NoPlacementError:
                continue
            fitted += 1
        rows.append([variant, f"{fitted} of {len(paths)}", time.perf_counter() - started])
    return table(["Challenging instances", f"Fit in {CAPACITY:,}", "s together"], rows)


def variants(corpus: Path) -> str:
    """Snugfit alone, on the same traces in other forms. Takes about a minute."""
    rows = []
    for path in _paths(corpus):
        buffers = read_table(path)
        row: list[Cell] = [_name(path)]
        for change in VARIANTS.values():
            result = (
                _as_given(path) if change is _unchanged else _snugfit(*change(buffers), SECONDS)
            )
            row += _cells(result, _most_live(buffers))
        rows.append(row)
    return table(["Trace", *(cell for name in VARIANTS for cell in (name, "s"))], rows)


def scale(corpus: Path) -> str:
    """Each tool's defaults, in a process of its own. Takes about a minute."""
    rows: list[list[Cell]] = []
    notes = []
    for kind in ("uniform", "heavy-tailed"):
        results = []
        for count in (100_000, 1_000_000):
            buffers = _generated(kind, count)
            bound = _most_live(buffers)
            mine, peer = _apart(_snugfit, buffers, 0, None), _apart(_omnimalloc, buffers, None)
            cells = (
                cell for each in (mine, peer) for cell in (*_cells(each, bound), each.megabytes)
            )
            rows.append([kind, count, *cells])
            results.append(mine)
        notes.append(
            f"A million {kind} buffers take {mine.seconds / peer.seconds:.0%} of omnimalloc's time "
            f"and {mine.megabytes / peer.megabytes:.0%} of its memory, and "
            f"{mine.seconds / results[0].seconds:.1f} times as long as a tenth as many."
        )
    header = ["Generated", "Buffers", "Snugfit above", "s", "MB", "omnimalloc above", "s", "MB"]
    return "\n".join([table(header, rows), "", *notes])


TABLES = {"traces": traces, "capacity": capacity, "variants": variants, "scale": scale}


def _unchanged(buffers: Table) -> tuple[Table, int]:
    return buffers, 0


def _shuffled(buffers: Table) -> tuple[Table, int]:
    rows = np.random.default_rng(0).permutation(len(buffers))
    return Table(buffers.lower[rows], buffers.upper[rows], buffers.size[rows]), 1


# Each gives the table to pack, and the seed.
VARIANTS: dict[str, Callable[[Table], tuple[Table, int]]] = {
    "As given": _unchanged,
    "Time reversed": lambda buffers: (Table(-buffers.upper, -buffers.lower, buffers.size), 0),
    "Shuffled, seed 1": _shuffled,
    "Seed 2": lambda buffers: (buffers, 2),
}


def _paths(corpus: Path) -> list[Path]:
    return sorted(corpus / file for file in public_files("traces"))


def _is_challenging(path: Path) -> bool:
    return path.parent.name == "challenging"


def _name(path: Path) -> str:
    return path.stem.removesuffix(f".{CAPACITY}")


def _generated(kind: str, count: int) -> Table:
    """A buffer starts in each unit of time on average, so the load does not follow the count."""
    chance = np.random.default_rng(0)
    lower = chance.integers(0, count, count)
    if kind == "uniform":
        duration, size = chance.integers(1, 64, count), chance.integers(2**10, 2**20, count)
    else:
        duration, size = chance.geometric(1 / 32, count), 2 ** chance.uniform(6, 20, count)
    return Table(lower, lower + duration, size.astype(np.int64))


def _most_live(buffers: Table) -> int:
    order = np.argsort(np.concatenate([buffers.upper, buffers.lower]), kind="stable")
    return int(np.concatenate([-buffers.size, buffers.size])[order].cumsum().max())


def _cells(result: Result, bound: int) -> Iterator[Cell]:
    excess = result.size - bound
    yield f"{excess / bound:.2%}" if excess >= bound / 10_000 else f"{excess:,} B"
    yield result.seconds


@cache
def _as_given(path: Path) -> Result:
    return _snugfit(read_table(path), 0, SECONDS)


def _snugfit(buffers: Table, seed: int, seconds: float | None) -> Result:
    """The time includes Snugfit's check of its own answer."""
    started = time.perf_counter()
    packing = pack(buffers, seed=seed, time_limit=seconds)
    return Result(packing.size, time.perf_counter() - started, _peak_megabytes())


def _omnimalloc(buffers: Table, seconds: float | None) -> Result:
    """Its search if given seconds, or else its default. Building its input is not timed."""
    import omnimalloc
    from omnimalloc.allocators import SupermallocAllocator

    columns = zip(
        *(map(int, each) for each in (buffers.lower, buffers.upper, buffers.size)), strict=True
    )
    allocations = [
        omnimalloc.Allocation(id=row, start=lower, end=upper, size=size)
        for row, (lower, upper, size) in enumerate(columns)
    ]
    allocator = seconds and SupermallocAllocator(timeout=seconds, num_threads=PEER_THREADS)
    started = time.perf_counter()
    placed = omnimalloc.allocate(allocations, allocator)
    result = Result(0, time.perf_counter() - started, _peak_megabytes())
    offsets = np.empty(len(buffers), np.int64)
    offsets[[each.id for each in placed]] = [each.offset for each in placed]
    return replace(result, size=check_offsets(buffers, offsets))


def _apart(run: Callable[..., Result], *arguments: Any) -> Result:
    """A process inherits its parent's peak memory, so it comes from a server that stays small."""
    with ProcessPoolExecutor(1, multiprocessing.get_context("forkserver")) as executor:
        return executor.submit(run, *arguments).result()


def _peak_megabytes() -> int:
    peak = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
    return peak >> (20 if sys.platform == "darwin" else 10)
