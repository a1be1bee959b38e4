"""The operators of ai.onnx.ml, in the forms that skl2onnx writes, against onnxruntime."""

import numpy as np
import pytest
from onnx import TensorProto, helper, numpy_helper

import snugfit
from snugfit.errors import InputError
from tests.onnx_frontend.running import agree, run_compiled, run_reference, saved

FEATURES, BATCH = 5, 40
NAMES = ["walk", "idle", "it's"]


def numbers(count, scale=1.0, offset=0.0):
    return (np.random.default_rng(count).standard_normal(count) * scale + offset).tolist()


def ml(kind, inputs="x", outputs="y", **attributes):
    return helper.make_node(
        kind, inputs.split(), outputs.split(), domain="ai.onnx.ml", **attributes
    )


def model(*nodes, outputs=None, shape=(BATCH, FEATURES), dtype=TensorProto.FLOAT, **constants):
    """Its outputs have no types or shapes."""
    graph = helper.make_graph(
        nodes,
        "g",
        [helper.make_tensor_value_info("x", dtype, shape)],
        [helper.make_empty_tensor_value_info(name) for name in outputs or nodes[-1].output],
        [numpy_helper.from_array(np.array(values), name) for name, values in constants.items()],
    )
    opsets = [helper.make_opsetid("", 17), helper.make_opsetid("ai.onnx.ml", 3)]
    return helper.make_model(graph, ir_version=8, opset_imports=opsets)


def classifier(rows, inputs="x", **attributes):
    given = {"coefficients": numbers(rows * FEATURES), "intercepts": numbers(rows), **attributes}
    return ml("LinearClassifier", inputs, "label scores", **given)


def svc(counts, **attributes):
    return ml(
        "SVMClassifier",
        outputs="label scores",
        classlabels_ints=[7, -2, 5, 0][: len(counts)],
        vectors_per_class=counts,
        support_vectors=numbers(sum(counts) * FEATURES),
        coefficients=numbers(sum(counts) * (len(counts) - 1)),
        rho=numbers(len(counts) * (len(counts) - 1) // 2),
        kernel_params=[0.2, 0.0, 3.0],
        **attributes,
    )


def svr(**attributes):
    vectors = {
        "n_supports": 3,
        "support_vectors": numbers(3 * FEATURES),
        "kernel_params": [0.0] * 3,
    }
    return ml("SVMRegressor", coefficients=numbers(3), rho=[0.5], **vectors, **attributes)


def regressor(**attributes):
    return ml("LinearRegressor", **attributes)


CASES = {
    **{
        f"{transform}_{rows}": model(
            classifier(rows, classlabels_ints=labels, post_transform=transform)
        )
        for transform in ("NONE", "LOGISTIC", "SOFTMAX", "SOFTMAX_ZERO")
        for rows, labels in ((1, [4, 9]), (3, [0, 1, 2]))
    },
    "integers": model(classifier(2, classlabels_ints=[8, -3]), dtype=TensorProto.INT64),
    "vector": model(classifier(3, classlabels_ints=[5, 6, 1], multi_class=1), shape=[FEATURES]),
    "zero_scores": model(
        regressor(
            targets=5,
            coefficients=np.diag([1.0, 0, 2, 0, 1]).ravel(),
            post_transform="SOFTMAX_ZERO",
        )
    ),
    "probit": model(
        regressor(coefficients=numbers(5, 0.01), intercepts=[0.2], post_transform="PROBIT")
    ),
    "regressor": model(regressor(targets=2, coefficients=numbers(10), intercepts=numbers(2))),
    "svc_2": model(svc([2, 3])),
    "svc_2_logistic": model(svc([2, 3], post_transform="LOGISTIC")),
    "svc_2_softmax": model(svc([2, 3], post_transform="SOFTMAX")),
    "svc_4": model(svc([2, 1, 3, 2], kernel_type="LINEAR")),
    "svr": model(svr()),
    "one_class": model(svr(one_class=1)),
    "scaler": model(ml("Scaler", offset=numbers(5), scale=numbers(5, 2))),
    "one_scale": model(ml("Scaler", offset=[1.0], scale=[3.0]), dtype=TensorProto.INT32),
    **{norm: model(ml("Normalizer", norm=norm)) for norm in ("MAX", "L1", "L2")},
    "binarizer": model(ml("Binarizer", threshold=0.25)),
    "imputer": model(ml("Imputer", imputed_value_floats=numbers(5))),
    "integer_imputer": model(
        ml("Imputer", imputed_value_int64s=[9], replaced_value_int64=1), dtype=TensorProto.INT64
    ),
    "nan_imputer": model(
        helper.make_node("Sqrt", ["x"], ["r"]),
        ml("Imputer", "r", imputed_value_floats=numbers(5), replaced_value_float=np.nan),
    ),
    "columns": model(ml("ArrayFeatureExtractor", "x at"), at=[[4, 0], [1, 1]]),
    "looked_up": model(
        helper.make_node("ArgMax", ["x"], ["best"], axis=1),
        ml("ArrayFeatureExtractor", "classes best"),
        classes=np.int32([3, 1, 4, 15, 9]),
    ),
}


def samples(proto):
    declared = proto.graph.input[0].type.tensor_type
    values = 2 * np.random.default_rng(0).standard_normal([x.dim_value for x in declared.shape.dim])
    values[0] = 0
    return values.astype(helper.tensor_dtype_to_np_dtype(declared.elem_type))


@pytest.mark.slow
def test_each_operator_agrees_with_onnxruntime(tmp_path):
    cases = {saved(proto, tmp_path, f"m_{name}"): [samples(proto)] for name, proto in CASES.items()}
    for path, outputs in run_compiled(cases, tmp_path).items():
        expected = run_reference(path, cases[path])
        assert all(agree(*pair) for pair in zip(outputs, expected, strict=True)), path.stem


WITH_TEXT = {
    "logistic": model(
        classifier(3, classlabels_strings=NAMES, post_transform="SOFTMAX"),
        helper.make_node("Identity", ["label"], ["name"]),
        ml("ZipMap", "scores", "chances", classlabels_strings=NAMES),
        outputs=["name", "chances"],
        shape=[None, FEATURES],
    ),
    "mlp": model(
        ml("ArrayFeatureExtractor", "x at", "scores"),
        helper.make_node("ArgMax", ["scores"], ["best"], axis=1),
        ml("ZipMap", "scores", "chances", classlabels_strings=NAMES),
        ml("ArrayFeatureExtractor", "classes best", "row"),
        helper.make_node("Reshape", ["row", "flat"], ["name"]),
        outputs=["name", "chances"],
        shape=[None, FEATURES],
        classes=np.array(NAMES, object),
        at=[0, 1, 2],
        flat=[-1],
    ),
}


@pytest.mark.slow
@pytest.mark.parametrize("name", WITH_TEXT)
def test_text_becomes_positions_and_a_map_its_scores(tmp_path, name):
    path, inputs = saved(WITH_TEXT[name], tmp_path), [samples(CASES["svr"])]
    labels, scores = run_compiled({path: inputs}, tmp_path, shapes={"x": (BATCH, FEATURES)})[path]
    names, maps = run_reference(path, inputs)
    assert [NAMES[label] for label in labels] == list(names)
    assert agree(scores, np.float32([[each[name] for name in NAMES] for each in maps]))
    summary = snugfit.plan(path).summary()
    assert """0 for 'walk', 1 for 'idle', 2 for "it's".""" in summary
    assert "a row of scores, for the classes 'walk', 'idle'" in summary


SPARSE = model(ml("LinearClassifier", outputs="label scores", coefficients=numbers(15)))
del SPARSE.opset_import[1]


@pytest.mark.slow
@pytest.mark.parametrize("proto", [*WITH_TEXT.values(), SPARSE])
def test_verify_holds_them_to_onnxruntime(tmp_path, proto):
    result = snugfit.verify(saved(proto, tmp_path))
    assert result.ok
    assert "onnxruntime" in result.summary()
    assert "Compared" not in result.summary()  # with anything else


@pytest.mark.parametrize(
    ("proto", "message"),
    [
        (model(ml("TreeEnsembleRegressor")), "TreeEnsembleRegressor.* compiler for trees"),
        (model(svc([1, 2], kernel_type="RBF")), "the kernel 'RBF' .train with kernel='linear'"),
        (model(svc([1, 2], prob_a=[1.0], prob_b=[0.0])), "without probability=True"),
        (model(svc([4, -1])), "vectors for 2 classes"),
        (model(classifier(3, classlabels_ints=[1, 2])), "2 labels for 3 scores"),
        (model(classifier(3, intercepts=[1.0])), "needs 3 intercepts, and has 1"),
        (model(regressor(coefficients=numbers(7))), "7 coefficients for 5 features"),
        (model(regressor(coefficients=numbers(5), post_transform="LOGISTIC")), "a single score"),
        (model(ml("Scaler", scale=numbers(2))), "2 numbers in 'scale'"),
        (model(ml("ArrayFeatureExtractor", "x at"), at=[5]), "out of range"),
        (model(ml("Normalizer"), dtype=TensorProto.DOUBLE), "Export the model with float32"),
        (
            model(
                classifier(2, classlabels_strings=["3", "7"]),
                helper.make_node("Cast", ["label"], ["y"], to=TensorProto.INT64),
            ),
            "string labels that another operator computes with",
        ),
    ],
)
def test_what_stays_out_is_refused_by_name(tmp_path, proto, message):
    with pytest.raises(InputError, match=message):
        snugfit.compile(saved(proto, tmp_path))
