"""Finds the files that the repository does not hold.

Without the corpus folder, a test that needs it skips. With the folder, a missing file fails.
The exception is a subfolder that `make corpus` cannot fetch: it may be absent, but only as a whole.
"""

import pytest

from benchmarks.corpus import corpus_folder, find_corpus

UNPUBLISHED = ("exports", "faults", "golden", "problems")
EXPORTS = [
    f"exports/{name}"
    for name in [
        "accel_int8.tflite",
        "accel_int8_floatio.tflite",
        "accel_int8_retrained.tflite",
        "centernet_topk_int8_floatio.tflite",
        "crnn_qdq.onnx",
        "dense_int4.tflite",
        "eeg.onnx",
        "gru_float.tflite",
        "gru_int8_unrolled.tflite",
        "kws_16x8.tflite",
        "kws_dynamic.tflite",
        "kws_float.tflite",
        "kws_step_int8.tflite",
        "kws_valid_int8.tflite",
        "linear_classifier.onnx",
        "logmel_crnn_float.onnx",
        "lstm_flex.tflite",
        "mcunet_vww5_80.tflite",
        "mobilenet_v2_035_144.tflite",
        "mobilenetv2_qdq.onnx",
        "mobilenetv3_int8.tflite",
        "rfft.tflite",
        "ssd_postprocess.tflite",
        "tcn_int8.tflite",
        "tcn_int8_batch1.tflite",
        "transformer_int8.tflite",
        "unet_int8.tflite",
        "yolo_qdq.onnx",
        "yolo_topk_qdq.onnx",
    ]
]


def require_corpus():
    return find_corpus() or pytest.skip(
        f"no corpus in {corpus_folder()}; run `make corpus`, or set SNUGFIT_CORPUS"
    )


def corpus_file(name):
    """The path of a file in the corpus, such as `golden/kws.npz`."""
    corpus, subfolder = require_corpus(), name.split("/")[0]
    if subfolder in UNPUBLISHED and not (corpus / subfolder).is_dir():
        pytest.skip(f"the corpus has no {subfolder}/, which `make corpus` cannot fetch")
    if not (corpus / name).is_file():
        pytest.fail(f"{name} is missing from the corpus in {corpus}", pytrace=False)
    return corpus / name
