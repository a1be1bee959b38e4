"""The indices of the largest or smallest values along an axis."""

from snugfit.backends.cpu.common.formats import plain
from snugfit.backends.cpu.common.formulas import Parameters, unsupported_types
from snugfit.backends.cpu.kernels import kernel
from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.ranking.heap import RANKED_TYPES, count_ranking
from snugfit.backends.cpu.reduction.scans import Scan
from snugfit.cores.counts import DIVIDE, MIXED
from snugfit.ir.launch import Candidate, Work
from snugfit.ir.operations import Rank
from snugfit.ir.tensor import DType


def lower_rank(lowering: Lowering, rank: Rank) -> list[Candidate]:
    source, output = lowering.input, lowering.output
    is_ordered = source.dtype is DType.FLOAT32 or source.dtype.numpy.kind in "iu"
    if not is_ordered or output.dtype not in (DType.INT32, DType.INT64):
        raise unsupported_types(lowering)
    if source.quantization and source.quantization.per_channel:
        raise UnsupportedError(f"a scale per channel on {source.describe()}")
    scan = Scan.along(source, rank.axis)
    parameters: Parameters = {
        "scan": scan.table(),
        "from": plain(source.dtype),
        "count": rank.count,
        "smallest": int(rank.smallest),
        "words": output.dtype.size // 4,
    }
    adjacent = scan.step == 1 and not rank.smallest
    line = count_ranking(lowering.core, source.dtype, scan.length, rank.count, adjacent=adjacent)
    work = Work(25 * MIXED, 25 * MIXED + scan.count * (line + DIVIDE + 20 * MIXED))
    name = source.dtype.value if source.dtype in RANKED_TYPES else "plain"
    return scan.sweep(lowering, kernel(f"rank_{name}", parameters, work))
