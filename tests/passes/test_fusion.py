"""What the merging of float arithmetic must leave apart."""

import numpy as np

from tests.onnx_frontend.running import parse, run_compiled, saved


def test_rounding_by_a_large_shift_survives(tmp_path):
    text = "net (float[4] x) => (float[4] y) { large = Add (x, up) y = Add (large, down) }"
    path = saved(parse(text, up=1.5 * 2**23, down=-1.5 * 2**23), tmp_path)
    (rounded,) = run_compiled({path: [np.float32([0.3, 0.7, -1.6, 2.5])]}, tmp_path)[path]
    assert rounded.tolist() == [0, 1, -2, 2]
