"""What to do about the operators that people meet and that have no kernels."""

from collections.abc import Iterable

# Each goes by the starts of operators' names, in both formats.
_ADVICE = {
    ("NON_MAX_SUPPRESSION", "NonMaxSuppression"): (
        "export the model without suppression (nms=False in Ultralytics) and suppress the boxes "
        "in your firmware, or end it with TFLite_Detection_PostProcess or a top-k, which compile"
    ),
    ("WHERE", "NonZero", "Compress"): (
        "the size of its result depends on the data. Keep the shape with "
        "where(condition, x, y), or take a fixed number of elements with a top-k"
    ),
    ("UNIQUE", "Unique", "SEGMENT_SUM", "UNSORTED_SEGMENT"): (
        "end the model before it, or sum over a fixed number of groups with a matrix product"
    ),
    (
        *("HASHTABLE", "SKIP_GRAM", "LSH_PROJECTION", "String", "TfIdfVectorizer", "Regex"),
        *("ai.onnx.ml.LabelEncoder", "ai.onnx.ml.CategoryMapper"),
    ): "turn text into integers in your firmware, and export the model from those integers on",
    ("RANDOM_", "MULTINOMIAL", "Random", "Multinomial", "Bernoulli"): (
        "export the model for inference (training=False, or eval()), or give it the random "
        "numbers as an input"
    ),
    ("LSTM", "RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE"): (
        "export the model again with a current converter and a fixed batch size, or unroll the "
        "layer (unroll=True in Keras)"
    ),
    ("CONV_3D",): "write the layer as 2D convolutions, or fold its depth into the channels",
    ("ONE_HOT",): "compare the indices with a constant range, or use an embedding layer",
    ("FAKE_QUANT",): "convert the model with optimizations = [tf.lite.Optimize.DEFAULT]",
    ("DENSIFY",): "convert the model without EXPERIMENTAL_SPARSITY",
    ("STABLEHLO_",): "convert the model to TFLite's built-in operators, not to StableHLO",
    ("Sequence", "SplitToSequence", "ConcatFromSequence", "Scan"): (
        "export the model by tracing, with fixed shapes, so that its lists and loops are unrolled"
    ),
}
_FOR_OTHERS = (
    "Replace the layers concerned, or end the model before them and do that step in your "
    "firmware. `snugfit ops` lists the operators that compile."
)


def advice_on(types: Iterable[str]) -> str:
    """Whole lines, for operators of those types that cannot be compiled."""
    found = {
        kind: next((text for starts, text in _ADVICE.items() if kind.startswith(starts)), None)
        for kind in types
    }
    lines = [f"For {kind}: {text}." for kind, text in found.items() if text]
    return "\n".join(lines + [_FOR_OTHERS] * (None in found.values()))
