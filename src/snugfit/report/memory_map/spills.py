"""Which buffers lie in a pool although the planner would rather have had them in another."""

from collections import defaultdict
from collections.abc import Collection, Iterator, Mapping, Sequence

from snugfit.board import Pool, Speed
from snugfit.planner.pools import solver_pools
from snugfit.report.document import Document


def spills(
    document: Document, users: Mapping[str, Sequence[int]], ports: Collection[str]
) -> dict[str, str]:
    """For each spilled buffer's id, the best pool that could have held it, had there been room."""
    pools = _best_first([pool for pool in document["pools"] if pool["kind"] != "constant"])
    buffers = {buffer["id"]: buffer for buffer in document["buffers"] if buffer["pool"] in pools}

    def suits(buffer: Document, pool: Document) -> bool:
        devices = {document["steps"][step]["device"] for step in users.get(buffer["id"], ())}
        reach = set(pools[buffer["pool"]].get("devices", ()))
        return (
            pool["name"] in buffer.get("pools", pools)
            and (devices & reach or reach) <= set(pool.get("devices", ()))
            and (pool.get("io", True) or buffer["id"] not in ports)
            and not (pool.get("external") and buffer["kind"] == "state")
        )

    # No buffer comes to the others, or leaves them, for want of room.
    shared = [p for p in pools.values() if not p.get("reserved") and not p.get("device_memory")]
    spilled: dict[str, str] = {}
    for group in _tied_groups(buffers, document.get("ties", ())) if len(shared) > 1 else ():
        first = buffers[group[0]]
        home = pools[first["pool"]]
        suitable = [pool for pool in shared if all(suits(buffers[name], pool) for name in group)]
        if (listed := first.get("pools")) and not all(pool.get("cost") for pool in suitable):
            suitable.sort(key=lambda pool: listed.index(pool["name"]))
        if home in suitable[1:]:
            spilled.update(dict.fromkeys(group, str(suitable[0]["name"])))
    return spilled


def _best_first(pools: Sequence[Document]) -> dict[str, Document]:
    """As the solver ranks them: by cost where all have one, and else as they are listed."""
    costs = [pool.get("cost", 0) for pool in pools]
    if all("speed" in pool for pool in pools):
        rated = solver_pools([Pool(pool["name"], speed=_speed(pool["speed"])) for pool in pools])
        costs = [pool.cost for pool in rated]
    order = sorted(range(len(pools)), key=lambda n: costs[n] if all(costs) else 0)
    order.sort(key=lambda n: pools[n].get("overflow", False))
    return {pools[n]["name"]: pools[n] for n in order}


def _speed(speed: Document) -> Speed:
    fields: Document = speed | {"burst_bytes": tuple(speed["burst_bytes"].items())}
    return Speed(**fields)


def _tied_groups(names: Collection[str], ties: Sequence[Document]) -> Iterator[list[str]]:
    """Tied buffers change pools together, so what binds one binds them all."""
    neighbours = defaultdict(list)
    for tie in ties:
        neighbours[tie["buffer"]].append(tie["base"])
        neighbours[tie["base"]].append(tie["buffer"])
    seen = set()
    for name in names:
        group, pending = [], [name]
        while pending:
            if (member := pending.pop()) not in seen:
                seen.add(member)
                group.append(member)
                pending += neighbours[member]
        if group:
            yield group
