"""The part of the summary that says what runs where."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator

from snugfit.ir.graph import Source
from snugfit.planned import PlannedModel, PlannedModels


def devices_summary(model: PlannedModel, plan: PlannedModels, named: bool) -> Iterator[str]:
    yield f"Devices{f' of {model.name}' if named else ''}"
    launches = plan.layout.launches_in(model.name)
    for device in plan.layout.board.devices:
        here = [each for each in model.assignments if each.device == device.name]
        launched = (launch.source for launch in launches if launch.device == device.name)
        copies = (each for each in launched if each and each.type in ("DEVICE_COPY", "SCOPE_COPY"))
        work = [_types(each.source for each in here), _types(copies)]
        kind = plan.cpu if device.name == model.entry.host else device.kind  # --cpu overrides
        yield f"  {f'{device.name} ({kind})':<21} {', '.join(filter(None, work)) or 'idle'}"
        by_reason = defaultdict(list)
        for each in here:
            by_reason[each.reason].append(each.source)
        for reason, sources in by_reason.items():
            if reason:
                which = str(sources[0]) if len(sources) == 1 else _types(sources)
                yield _printable(f"    {which}: {reason}")


def _types(sources: Iterable[Source]) -> str:
    counts = Counter(source.type for source in set(sources))
    return _printable(", ".join(f"{count} {name}" for name, count in sorted(counts.items())))


def _printable(text: str) -> str:
    """Types and reasons may quote the model file."""
    return "".join(c if c.isprintable() else " " for c in text)
