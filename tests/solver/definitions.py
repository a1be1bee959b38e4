"""The solver's contract, written out as slowly and plainly as possible, and problems to try."""

import dataclasses
import itertools
import random

from snugfit.solver import Buffer, Interval, Overlap, Pool, Problem, Slot, Tie

ALGORITHMS = ("search", "greedy_by_size", "greedy_by_conflicts", "hill_climb")
ONE_POOL = (Pool("ram"),)


def live(name, size, start=0, end=1, **fields):
    return Buffer(name, size, lifetime=(Interval(start, end),), **fields)


def tied_to(problem, name):
    group = {name}
    for _ in problem.ties:
        for tie in problem.ties:
            if group & {tie.buffer, tie.base}:
                group |= {tie.buffer, tie.base}
    return group


def conflict(problem, one, other):
    listed = one.id in other.conflicts or other.id in one.conflicts
    together = any(
        max(mine.start, theirs.start) < min(mine.end, theirs.end)
        for mine, theirs in itertools.product(one.lifetime, other.lifetime)
    )
    sized = one.size > 0 and other.size > 0
    return sized and (listed or together) and other.id not in tied_to(problem, one.id)


def is_above(problem, upper, lower, slots):
    distances = [o.distance for o in problem.overlaps if (o.lower, o.upper) == (lower.id, upper.id)]
    return slots[upper.id].offset >= slots[lower.id].offset + min([lower.size, *distances])


def may_join(problem, buffer, slots):
    """Whether `buffer`'s slot agrees with the other slots given so far."""
    slot = slots[buffer.id]
    pool = next(pool for pool in problem.pools if pool.name == slot.pool)
    return (
        slot.offset >= 0
        and slot.offset % buffer.alignment == slot.offset % pool.alignment == 0
        and buffer.fixed_offset in (None, slot.offset)
        and (pool.capacity is None or slot.offset + buffer.size <= pool.capacity)
        and (not buffer.pools or pool.name in buffer.pools)
        and all(
            slots[tie.buffer] == Slot(slots[tie.base].pool, slots[tie.base].offset + tie.offset)
            for tie in problem.ties
            if tie.buffer in slots and tie.base in slots
        )
        and all(
            is_above(problem, buffer, other, slots) or is_above(problem, other, buffer, slots)
            for other in problem.buffers
            if other.id in slots
            and slots[other.id].pool == slot.pool
            and conflict(problem, buffer, other)
        )
    )


def is_valid(problem, slots):
    return all(may_join(problem, buffer, slots) for buffer in problem.buffers)


def sizes_of(problem, slots):
    ends = [
        (slots[b.id].pool, slots[b.id].offset + b.size) for b in problem.buffers if b.id in slots
    ]
    return [max((end for name, end in ends if name == p.name), default=0) for p in problem.pools]


def price_of(problem, slots):
    costs = {pool.name: pool.cost for pool in problem.pools}
    return sum(b.traffic * costs[slots[b.id].pool] for b in problem.buffers if b.id in slots)


def brute_force(problem, score):
    """The least `score(slots)` over every offset of every buffer, or None if nothing fits.

    The score must not fall when a buffer is added.
    """
    ceiling = sum(buffer.size + 4 + (buffer.fixed_offset or 0) for buffer in problem.buffers)
    best = None

    def extend(slots):
        nonlocal best
        if best is not None and score(slots) >= best:
            return
        if len(slots) == len(problem.buffers):
            best = score(slots)
            return
        buffer = problem.buffers[len(slots)]
        for pool in problem.pools:
            for offset in range(ceiling if pool.capacity is None else pool.capacity + 1):
                larger = slots | {buffer.id: Slot(pool.name, offset)}
                if may_join(problem, buffer, larger):
                    extend(larger)

    extend({})
    return best


def random_problem(seed, count, pools=ONE_POOL, largest=5):
    """Buffers under every kind of constraint. Their ties can always be honoured."""
    chance = random.Random(seed)
    names = [f"b{number}" for number in range(count)]
    buffers, ties = [], []
    for name in names:
        starts = [chance.randrange(count // 2 + 1) for _ in range(chance.choice([0, 1, 1, 1, 2]))]
        buffer = Buffer(
            name,
            size=0 if chance.random() < 0.05 else chance.randint(1, largest),
            alignment=chance.choice([1, 1, 1, 2, 3, 4]),
            lifetime=tuple(Interval(start, start + chance.randint(0, 4)) for start in starts),
            conflicts=tuple(chance.sample(names, chance.choice([0, 0, 1, 2]))),
            pools=(chance.choice(pools).name,) if chance.random() < 0.2 else (),
            traffic=chance.randint(0, 9),
        )
        if buffers and chance.random() < 0.2:
            offset = chance.randint(-2, 2) * max(pool.alignment for pool in pools)
            ties.append(Tie(name, chance.choice(buffers).id, offset))
            buffer = dataclasses.replace(buffer, alignment=1, pools=())
        buffers.append(buffer)
    overlaps = [
        Overlap(lower.id, chance.choice(names), chance.randrange(lower.size))
        for lower in chance.choices(buffers, k=count)
        if lower.size
    ]
    return Problem(pools, tuple(buffers), tuple(ties), tuple(overlaps))


def with_some_fixed(problem, slots, seed):
    """Fixes about a quarter of the buffers where `slots`, a valid placement, has them."""
    chance = random.Random(seed)
    buffers = tuple(
        dataclasses.replace(b, pools=(slots[b.id].pool,), fixed_offset=slots[b.id].offset)
        if chance.random() < 0.25
        else b
        for b in problem.buffers
    )
    return dataclasses.replace(problem, buffers=buffers)


def planted_tiling(seed, count, height=4096):
    """Rows (lower, upper, size, offset) that fill `height` bytes at all times."""
    chance = random.Random(seed)
    rows, live = [], [(0, height, 0)]
    time = 0
    while len(rows) + len(live) < count:
        time += 1
        first = chance.randrange(len(live))
        last = min(len(live), first + chance.randint(1, 3))
        rows += [(born, time, end - start, start) for start, end, born in live[first:last]]
        low, high = live[first][0], live[last - 1][1]
        cuts = {
            chance.randrange(low, high, 16) for _ in range(chance.randint(0, 3 - len(live) // 8))
        }
        live[first:last] = [
            (*ends, time) for ends in itertools.pairwise(sorted({low, high, *cuts}))
        ]
    return rows + [(born, time + 1, end - start, start) for start, end, born in live]


def planted_chain(seed, links, height):
    """Overlapping tensors, high and low in turn, and rings cut to fill `height` at every link."""
    chance = random.Random(seed)
    sizes = [chance.randint(height // 4, height * 3 // 4) for _ in range(links + 1)]
    starts = [0 if n % 2 else chance.randint(1, height - size) for n, size in enumerate(sizes)]
    buffers = [live(f"t{n}", size, max(n - 1, 0), n + 1) for n, size in enumerate(sizes)]
    overlaps = []
    for link in range(links):
        low, high = sorted((link, link + 1), key=starts.__getitem__)
        if starts[high] < sizes[low]:
            overlaps.append(Overlap(f"t{low}", f"t{high}", starts[high]))
        top = max(sizes[low], starts[high] + sizes[high])
        for gap in (max(0, starts[high] - sizes[low]), height - top):
            cuts = sorted({0, gap, *(chance.randint(0, gap) for _ in range(5))})
            for start, end in itertools.pairwise(cuts):
                buffers.append(live(f"ring{len(buffers)}", end - start, link, link + 1))
    return Problem(ONE_POOL, tuple(buffers), overlaps=tuple(overlaps))
