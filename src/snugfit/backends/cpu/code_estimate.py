"""The flash that a library takes beside its constants. docs/speed.md gives the estimate's error."""

from collections import Counter, defaultdict
from collections.abc import Iterable, Mapping, Sequence

from snugfit.backends.cpu.kernels import CpuKernel
from snugfit.ir.launch import Launch, Parameter

_WORD = 4
_ROW_WORDS = 2  # of a `snugfit_rows`
_CALL_BYTES = 36
# These are fitted to what GCC makes of whole libraries at -O2.
_SPECIALIZED = 0.8  # of a kernel with one caller, whose table the compiler folds into it
_UNSHARED = 0.4  # of a kernel beside a larger one of its folder, whose helpers it mostly shares


def estimate_code(launches: Iterable[Launch]) -> int:
    """Bytes of kernels, tables and calls. Another device's launches count only as calls."""
    launches = list(launches)
    own = [(each, each.kernel) for each in launches if isinstance(each.kernel, CpuKernel)]
    callers = Counter(kernel.name for _, kernel in own)
    by_folder: defaultdict[str, dict[str, float]] = defaultdict(dict)
    words = 0
    for launch, kernel in own:
        share = _SPECIALIZED if callers[kernel.name] == 1 else 1
        by_folder[kernel.source[0].partition("/")[0]][kernel.name] = share * kernel.code_size
        words += _words(kernel.parameters) + _ROW_WORDS * sum(bool(o.rows) for o in launch.operands)
    sizes = (each.values() for each in by_folder.values())
    kernels = sum(max(each) + _UNSHARED * (sum(each) - max(each)) for each in sizes)
    return round(kernels) + _WORD * words + _CALL_BYTES * len(launches)


def _words(value: Parameter) -> int:
    if isinstance(value, Mapping):
        return sum(map(_words, value.values()))
    return sum(map(_words, value)) if isinstance(value, Sequence) else 1
