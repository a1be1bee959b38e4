"""Gathers the kernels that a program calls into one piece of source."""

from collections import defaultdict
from collections.abc import Iterable

from snugfit.backends.emitter import emitter_of
from snugfit.errors import InputError
from snugfit.frontends.advice import advice_on
from snugfit.ir.launch import Launch
from snugfit.planned import PlannedModels


def kernel_source(plan: PlannedModels) -> str:
    _require_kernels(plan.layout.launches)
    kernels = [launch.kernel for launch in plan.layout.launches]
    # The CPU's text comes first, since it has the compiler's macros. Two devices of one type give
    # the same text.
    backends = sorted(plan.backends.values(), key=lambda each: each.type != "cpu")
    return "".join(dict.fromkeys(each.definitions(kernels) for each in backends))


def _require_kernels(launches: Iterable[Launch]) -> None:
    missing = defaultdict(list)
    for launch in launches:
        if not emitter_of(launch):
            missing[launch.kernel.name].append(launch.source)
    if missing:
        lines = (
            f"  {name}: {sources[0]}" + (f" and {len(sources) - 1} more" if sources[1:] else "")
            for name, sources in missing.items()
        )
        raise InputError(
            "there are no kernels for these operators:\n"
            + "\n".join(lines)
            + f"\n{advice_on(missing)}\n`snugfit plan` still plans the model."
        )
