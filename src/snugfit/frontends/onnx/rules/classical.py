"""The domain ai.onnx.ml: scikit-learn's linear models, and the steps of its pipelines.

Its specification leaves much open, above all for two classes. There the rules follow onnxruntime,
against which the exporters are tested.
"""

import math
from itertools import combinations, pairwise

import numpy as np

from snugfit.frontends.builder import NotUnderstoodError
from snugfit.frontends.onnx.arguments import OnnxArguments, Rule
from snugfit.ir import operations as op
from snugfit.ir.operations import Arithmetic, Statistic, UnaryFunction
from snugfit.ir.tensor import Array, DType, Tensor

_TRANSFORMS = ("NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO", "PROBIT")
_NEGLIGIBLE = 1e-7  # a score that SOFTMAX_ZERO takes for zero
_WINITZKI = 0.147  # the constant of that approximation to the error function


def _samples(args: OnnxArguments) -> Tensor:
    """The input as a matrix, with a row for each sample."""
    values = args.tensor(0)
    args.require(len(values.shape) in (1, 2), f"needs rank 1 or 2 of input {values.describe()}")
    args.require(values.count > 0, "has an empty input")
    return args.reshape(args.cast(values, DType.FLOAT32), (1, *values.shape)[-2:])


def _reals(args: OnnxArguments, name: str, count: int, default: float | None = None) -> Array:
    given = args.attributes.reals(name, None if default is None else [])
    if not given and default is not None:
        return np.full(count, default)
    args.require(len(given) == count, f"needs {count} {name}, and has {len(given)}")
    return np.array(given)


def _dense(args: OnnxArguments, values: Tensor, weights: Array, bias: Array) -> Tensor:
    constants = (args.values(each, DType.FLOAT32) for each in (weights, bias))
    return args.emit(op.FullyConnected(), values, *constants)


def _linear(args: OnnxArguments) -> Tensor:
    samples, coefficients = _samples(args), args.attributes.reals("coefficients")
    rows, rest = divmod(len(coefficients), features := samples.shape[1])
    args.require(
        rows > 0 and not rest, f"has {len(coefficients)} coefficients for {features} features"
    )
    weights = np.reshape(coefficients, (rows, features))
    return _dense(args, samples, weights, _reals(args, "intercepts", rows, 0))


def _probit(args: OnnxArguments, scores: Tensor) -> Tensor:
    centred = args.add(args.multiply(scores, 2), -1)
    product = args.multiply(args.subtract(1, centred), args.add(centred, 1))
    log = args.unary(UnaryFunction.LOG, product)
    middle = args.add(args.multiply(log, 0.5), 2 / (math.pi * _WINITZKI))
    root = args.power(args.subtract(args.power(middle, 2), args.multiply(log, 1 / _WINITZKI)), 0.5)
    size = args.multiply(args.power(args.subtract(root, middle), 0.5), math.sqrt(2))
    return args.multiply(size, args.unary(UnaryFunction.SIGN, centred))


def _softmax_of_nonzero(args: OnnxArguments, scores: Tensor) -> Tensor:
    shifted = args.subtract(scores, args.reduce(Statistic.MAX, scores, [1]))
    counted = args.binary(Arithmetic.GREATER, args.unary(UnaryFunction.ABS, scores), _NEGLIGIBLE)
    powers = args.select(counted, args.unary(UnaryFunction.EXP, shifted), 0)
    return args.divide(powers, args.reduce(Statistic.SUM, powers, [1]))


def _transformed(args: OnnxArguments, scores: Tensor) -> Tensor:
    transform = args.attributes.choice("post_transform", *_TRANSFORMS)
    if transform == "PROBIT":
        return _probit(args, scores)
    if transform == "NONE":
        return scores
    if scores.shape[1] == 1:  # onnxruntime leaves it out, against the specification
        raise NotUnderstoodError(f"post_transform {transform!r} of a single score")
    if transform == "LOGISTIC":
        return args.unary(UnaryFunction.LOGISTIC, scores)
    if transform == "SOFTMAX":
        return args.emit(op.Softmax(), scores)
    return _softmax_of_nonzero(args, scores)


def _both_classes(args: OnnxArguments, score: Tensor, total: float) -> Tensor:
    """From the second class's score, those of both, which add up to `total` if not transformed."""
    transform = args.attributes.choice("post_transform", *(x for x in _TRANSFORMS if x != "PROBIT"))
    first = args.subtract({"NONE": total, "LOGISTIC": 0}.get(transform, 1), score)
    both = args.concatenate([first, score], 1)
    return args.unary(UnaryFunction.LOGISTIC, both) if transform == "LOGISTIC" else both


def _classes(args: OnnxArguments) -> list[int]:
    if args.attributes.texts("classlabels_strings", []):  # which `number_labels` had to leave
        raise NotUnderstoodError("string labels that another operator computes with")
    return args.attributes.integers("classlabels_ints", [])


def _label(args: OnnxArguments, position: Tensor, classes: list[int]) -> Tensor:
    position = args.reshape(args.cast(position, DType.INT64), position.shape[:1])
    if classes == list(range(len(classes))):
        return position
    return args.emit(op.Gather(0), args.values(classes, DType.INT64), position)


def _best(args: OnnxArguments, scores: Tensor) -> Tensor:
    return args.emit(op.ArgExtreme(Statistic.MAX, 1), scores)


def _is_positive(args: OnnxArguments, scores: Tensor) -> Tensor:
    return args.binary(Arithmetic.GREATER, scores, 0)


def _linear_classifier(args: OnnxArguments) -> list[Tensor]:
    args.attributes.ignore("multi_class")  # how it was trained; `post_transform` says the rest
    scores = _linear(args)
    rows = scores.shape[1]
    classes = _classes(args) or list(range(max(rows, 2)))
    args.require(len(classes) == max(rows, 2), f"has {len(classes)} labels for {rows} scores")
    if rows == 1:
        return [_label(args, _is_positive(args, scores), classes), _both_classes(args, scores, 1)]
    return [_label(args, _best(args, scores), classes), _transformed(args, scores)]


def _linear_regressor(args: OnnxArguments) -> Tensor:
    scores = _linear(args)
    targets = args.attributes.integer("targets", 1)
    args.require(targets == scores.shape[1], f"lacks the coefficients of {targets} targets")
    return _transformed(args, scores)


def _support_vectors(args: OnnxArguments, count: int, features: int) -> Array:
    """Only with a linear kernel, under which they add up to one row of weights for each score."""
    if (kernel := args.attributes.text("kernel_type", "LINEAR")) != "LINEAR":
        raise NotUnderstoodError(
            f"the kernel {kernel!r} (train with kernel='linear', or train an MLP instead)"
        )
    if count <= 0:
        raise NotUnderstoodError("no support vectors")
    args.attributes.ignore("kernel_params")
    return _reals(args, "support_vectors", count * features).reshape(count, features)


def _svm_classifier(args: OnnxArguments) -> list[Tensor]:
    """It has a score for each pair of classes, which is a vote for the first if it is positive."""
    samples, classes = _samples(args), _classes(args)
    counts = args.attributes.integers("vectors_per_class", [])
    vectors = _support_vectors(args, sum(counts), samples.shape[1])
    if args.attributes.reals("prob_a", []) or args.attributes.reals("prob_b", []):
        raise NotUnderstoodError(
            "probabilities (train without probability=True, or train a LogisticRegression)"
        )
    fitting = len(counts) == len(classes) > 1 and min(counts) >= 0
    args.require(fitting, f"has {len(classes)} labels, and vectors for {len(counts)} classes")
    shares = _reals(args, "coefficients", (len(classes) - 1) * len(vectors))
    shares = shares.reshape(-1, len(vectors))
    bias = _reals(args, "rho", math.comb(len(classes), 2))
    args.builder.budget.table(len(bias) * (len(classes) + samples.shape[1]), args.source)
    args.builder.budget.work.spend(len(classes) * vectors.size, args.source)
    # What each class's vectors contribute against each of the other classes, in order.
    parts = [shares[:, a:b] @ vectors[a:b] for a, b in pairwise(np.cumsum([0, *counts]))]
    pairs = list(combinations(range(len(classes)), 2))
    scores = _dense(
        args, samples, np.array([parts[a][b - 1] + parts[b][a] for a, b in pairs]), bias
    )
    if len(classes) == 2:
        label = _label(args, _is_positive(args, scores), classes[::-1])
        return [label, _both_classes(args, scores, 0)]
    first, second = (np.equal.outer(range(len(classes)), x) for x in zip(*pairs, strict=True))
    won = args.cast(_is_positive(args, scores), DType.FLOAT32)
    votes = _dense(args, won, first.astype(int) - second, second.sum(1))
    return [_label(args, _best(args, votes), classes), _transformed(args, scores)]


def _svm_regressor(args: OnnxArguments) -> Tensor:
    args.attributes.choice("post_transform", "NONE")
    samples, count = _samples(args), args.attributes.integer("n_supports", 0)
    vectors = _support_vectors(args, count, samples.shape[1])
    weights = _reals(args, "coefficients", count)[np.newaxis] @ vectors
    score = _dense(args, samples, weights, _reals(args, "rho", 1))
    if args.attributes.flag("one_class"):
        return args.select(_is_positive(args, score), args.values(1, DType.FLOAT32), -1)
    return score


def _by_feature(args: OnnxArguments, values: Tensor, name: str, numbers: Array) -> Tensor:
    """An attribute that has one number for all features, or one for each."""
    if numbers.size == 1:
        return args.values(numbers[0], values.dtype)
    fits = len(values.shape) in (1, 2) and values.shape[-1] == numbers.size
    args.require(fits, f"has {numbers.size} numbers in {name!r} for {values.describe()}")
    return args.values(numbers, values.dtype)


def _scaler(args: OnnxArguments) -> Tensor:
    values = args.cast(args.tensor(0), DType.FLOAT32)
    for name, arithmetic in (("offset", Arithmetic.SUBTRACT), ("scale", Arithmetic.MULTIPLY)):
        if numbers := args.attributes.reals(name, []):
            operand = _by_feature(args, values, name, np.array(numbers))
            values = args.binary(arithmetic, values, operand)
    return values


def _normalizer(args: OnnxArguments) -> Tensor:
    samples, norm = _samples(args), args.attributes.choice("norm", "MAX", "L1", "L2")
    if norm == "MAX":
        size = args.reduce(Statistic.MAX, samples, [1])
    elif norm == "L1":
        size = args.reduce(Statistic.SUM, args.unary(UnaryFunction.ABS, samples), [1])
    else:
        size = args.power(args.reduce(Statistic.SUM, args.power(samples, 2), [1]), 0.5)
    divisor = args.select(args.binary(Arithmetic.EQUAL, size, 0), 1, size)
    return args.reshape(args.divide(samples, divisor), args.given(0).shape)


def _binarizer(args: OnnxArguments) -> Tensor:
    values, threshold = args.tensor(0), args.attributes.real("threshold", 0)
    above = args.binary(Arithmetic.GREATER, args.cast(values, DType.FLOAT32), threshold)
    return args.cast(above, values.dtype)


def _imputer(args: OnnxArguments) -> Tensor:
    values, attributes = args.tensor(0), args.attributes
    attributes.ignore("replaced_value_float", "replaced_value_int64")  # that of the other type
    if values.dtype.numpy.kind == "f":
        name, sought = "imputed_value_floats", attributes.real("replaced_value_float", 0)
        imputed = np.array(attributes.reals(name))
    else:
        name, sought = "imputed_value_int64s", attributes.integer("replaced_value_int64", 0)
        imputed = np.array(attributes.integers(name))
    if math.isnan(sought):
        missing = args.binary(Arithmetic.NOT_EQUAL, values, values)
    else:
        missing = args.binary(Arithmetic.EQUAL, values, sought)
    return args.select(missing, _by_feature(args, values, name, imputed), values)


def _array_feature_extractor(args: OnnxArguments) -> Tensor:
    values, indices = args.stored(0), args.tensor(1)
    args.require(bool(values.shape), "cannot index a scalar")
    args.require(indices.dtype is DType.INT64, f"cannot index by {indices.describe()}")
    axis = len(values.shape) - 1
    if indices.data is None:
        taken = args.emit(op.Gather(axis), values, args.reshape(indices, (indices.count,)))
    else:
        known, length = args.constant(1).ravel(), values.shape[axis]
        within = bool(np.all((known >= 0) & (known < length)))
        args.require(within, f"has an index out of range for {length} elements")
        taken = args.take(values, axis, known)
    return taken if axis else args.unsqueeze(taken, 0)


def _zip_map(args: OnnxArguments) -> Tensor:
    """The scores without their keys, which `number_labels` reports."""
    args.attributes.ignore("classlabels_int64s", "classlabels_strings")
    return _samples(args)


RULES: dict[str, Rule] = {
    "ai.onnx.ml.ArrayFeatureExtractor": _array_feature_extractor,
    "ai.onnx.ml.Binarizer": _binarizer,
    "ai.onnx.ml.Imputer": _imputer,
    "ai.onnx.ml.LinearClassifier": _linear_classifier,
    "ai.onnx.ml.LinearRegressor": _linear_regressor,
    "ai.onnx.ml.Normalizer": _normalizer,
    "ai.onnx.ml.SVMClassifier": _svm_classifier,
    "ai.onnx.ml.SVMRegressor": _svm_regressor,
    "ai.onnx.ml.Scaler": _scaler,
    "ai.onnx.ml.ZipMap": _zip_map,
}
