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
    ("HASHTABLE", "SKIP_GRAM", "LSH_PROJECTION", "String", "TfIdfVectorizer", "Regex"): (
        "turn text into integers in your firmware, and export the model from those integers on"
    ),
    ("ai.onnx.ml.CategoryMapper", "ai.onnx.ml.LabelEncoder", "ai.onnx.ml.OneHotEncoder"): (
        "encode the categories in your firmware, and export the steps that follow"
    ),
    ("ai.onnx.ml.TreeEnsemble",): "use a compiler for trees, such as emlearn, or train an MLP",
    ("CUSTOM with Vela",): "add the NPU to the board, or give the model as it was before Vela",
    ("RANDOM_", "MULTINOMIAL", "Random", "Multinomial", "Bernoulli"): (
        "export the model for inference (training=False, or eval()), or give it the random "
        "numbers as an input"
    ),
    ("LSTM", "RNN", "UNIDIRECTIONAL_SEQUENCE_RNN", "BIDIRECTIONAL_SEQUENCE"): (
        "export the layer with its default options and a fixed batch size, or unroll it "
        "(unroll=True in Keras)"
    ),
    ("CONV_3D",): "write the layer as 2D convolutions, or fold its depth into the channels",
    ("ONE_HOT",): "compare the indices with a constant range, or use an embedding layer",
    ("FAKE_QUANT",): "convert the model with optimizations = [tf.lite.Optimize.DEFAULT]",
    ("STABLEHLO_",): "convert the model to TFLite's built-in operators, not to StableHLO",
    ("Sequence", "SplitToSequence", "ConcatFromSequence", "Scan"): (
        "export the model by tracing, with fixed shapes, so that its lists and loops are unrolled"
    ),
}
_FOR_DOUBLES = "Export the model with float32 inputs and weights."
_FOR_OTHERS = (
    "Replace the layers concerned, or end the model before them and do that step in your "
    "firmware. `snugfit ops` lists the operators that compile."
)


def advice_on(missing: Iterable[str]) -> str:
    """Whole lines. Each of `missing` is an operator's type, and perhaps " with " and a reason."""
    lines = []
    for each in missing:
        own = (text for starts, text in _ADVICE.items() if each.startswith(starts))
        if text := next(own, None):
            lines.append(f"For {each.partition(' with ')[0]}: {text}.")
        else:
            lines.append(_FOR_DOUBLES if "float64" in each else _FOR_OTHERS)
    return "\n".join(sorted(set(lines)))
