"""What to do about the operators that have no rule on purpose. Each completes "X with ..."."""

_TREES = "decision trees (use a compiler for trees, such as emlearn, or train an MLP instead)"
_CATEGORIES = "categories (encode them in the firmware, and export the steps that follow)"

REFUSALS = {
    "ai.onnx.ml.TreeEnsemble": _TREES,
    "ai.onnx.ml.TreeEnsembleClassifier": _TREES,
    "ai.onnx.ml.TreeEnsembleRegressor": _TREES,
    "ai.onnx.ml.CategoryMapper": _CATEGORIES,
    "ai.onnx.ml.LabelEncoder": _CATEGORIES,
    "ai.onnx.ml.OneHotEncoder": _CATEGORIES,
}
