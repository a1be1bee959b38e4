"""The table and the work of the DSP extension's depthwise convolution."""

import numpy as np

from snugfit.backends.cpu.lowering import Lowering
from snugfit.backends.cpu.weighted import packing
from snugfit.backends.cpu.weighted.dsp_layout import BLOCK, WORD, Finish, loads
from snugfit.backends.cpu.weighted.packable import PackableLayer
from snugfit.cores.counts import BRANCH, MIXED, MULTIPLY, SCALAR
from snugfit.ir.launch import Candidate, Parameter


def depthwise(lowering: Lowering, layer: PackableLayer, finish: Finish) -> Candidate:
    blocks = packing.depthwise_blocks(layer, BLOCK)
    weights = layer.weights.reshape(layer.channels, -1)[blocks].astype("<i2")
    single, paired = np.split(weights, [layer.taps % 2], 2)
    filters = packing.records(
        blocks[:, 0].astype("<i4"),
        finish.biases[blocks],
        single[:, [0, 2, 1, 3]],
        paired.reshape(len(blocks), BLOCK, layer.taps // 2, 2).swapaxes(1, 2),
        finish.scales(blocks),
    )
    parameters: dict[str, Parameter] = {
        "passes": layer.filters,
        "filters_words": filters.size // WORD,
        "finish": finish.table,
    }
    usual = layer.taps == 9 and layer.filters == 1 and finish.rectified
    pairs, odd = divmod(layer.taps, 2)
    block = pairs * (loads(6) + loads(2) + 6 * SCALAR + 4 * MULTIPLY)
    block += odd * (loads(4) + 2 * SCALAR + 4 * MULTIPLY) + 3 * loads(4)
    block += 10 * MIXED if usual else 25 * MIXED + pairs // 2 * (BRANCH + 3 * SCALAR)
    block += BLOCK * finish.counts(rectified=usual)
    pixel = len(blocks) * block
    return packing.depthwise(lowering, layer, "depthwise_int8_dsp", parameters, filters, pixel)
