"""Constants that a TFLite file stores sparsely."""

import random
from copy import deepcopy
from itertools import product

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError
from snugfit.frontends import read_model
from tests.frontends.editing import change, packed, schema, table, unpacked
from tests.models.graphs import constant, plain_input, verified
from tests.support.mutation import mutated
from tests.support.reference import run_litert
from tests.support.tflite_builder import Network

SHAPE = (4, 6, 8)
# The order of the levels, which of them are compressed, and the length of a block by its axis.
FORMS = {
    "rows": ((0, 1, 2), (2,), {}),
    "all compressed": ((0, 1, 2), (0, 1, 2), {}),
    "compressed above dense": ((0, 1, 2), (1,), {}),
    "permuted": ((2, 0, 1), (1, 2), {}),
    "blocks": ((0, 1, 2, 3), (2,), {2: 4}),
    "blocks on two axes": ((0, 2, 1, 4, 3), (2,), {0: 2, 1: 3}),
}


def make_sparse(model, tensor, values, order, compressed, blocks, lists="Uint8"):
    tree = values
    for axis, block in blocks.items():
        split = tree.reshape(*tree.shape[:axis], -1, block, *tree.shape[axis + 1 :])
        tree = np.moveaxis(split, axis + 1, -1)
    nodes, levels = tree.transpose(order)[np.newaxis], []
    for number in range(len(order)):
        levels.append(table("DimensionMetadata", denseSize=nodes.shape[1]))
        kept = np.ones(nodes.shape[:2], bool)
        if number in compressed:
            kept = nodes.any(axis=tuple(range(2, nodes.ndim)))
            segments, indices = [0, *kept.sum(1).cumsum().tolist()], np.nonzero(kept)[1].tolist()
            kind = f"{lists}Vector"
            levels[-1] = table(
                "DimensionMetadata",
                format=schema.DimensionType.SPARSE_CSR,
                arraySegmentsType=getattr(schema.SparseIndexVector, kind),
                arraySegments=table(kind, values=segments),
                arrayIndicesType=getattr(schema.SparseIndexVector, kind),
                arrayIndices=table(kind, values=indices),
            )
        nodes = nodes[kept]
    model.buffers[tensor.buffer].data = nodes.view(np.uint8)
    tensor.sparsity = table(
        "SparsityParameters", traversalOrder=list(order), blockMap=list(blocks), dimMetadata=levels
    )


def pruned(shape, share=0.2):
    generator = np.random.default_rng(0)
    return (generator.normal(size=shape) * (generator.random(shape) < share)).astype(np.float32)


def adding(values, form, **options):
    """A model that adds the values to its input, and its sparse tensor."""
    net = Network()
    x, stored = plain_input(net, values.shape, "float32"), constant(net, values)
    dense, y = (net.tensor(values.shape, "float32") for _ in range(2))
    net.operator("DENSIFY", [stored], [dense])
    net.operator("ADD", [x, dense], [y], "AddOptions")
    model = unpacked(net.to_bytes())
    (graph,) = model.subgraphs
    tensor = graph.tensors[graph.operators[0].inputs[0]]
    make_sparse(model, tensor, values, *FORMS[form], **options)
    return model, tensor


def saved(model, folder):
    (folder / "m.tflite").write_bytes(packed(model))
    return folder / "m.tflite"


@pytest.mark.parametrize(("form", "lists"), list(product(FORMS, ["Uint8", "Uint16", "Int32"])))
def test_each_form_gives_what_litert_does(form, lists, tmp_path):
    values = pruned(SHAPE)
    path = saved(adding(values, form, lists=lists)[0], tmp_path)
    (add,) = read_model(path).graph.operators
    (theirs,) = run_litert(path, [np.zeros(SHAPE, np.float32)])
    assert add.inputs[1].data.tolist() == theirs.tolist() == values.tolist()


@pytest.mark.parametrize("share", [0, 0.2])
def test_a_densified_constant_verifies(share, tmp_path):
    path = saved(adding(pruned(SHAPE, share), "blocks")[0], tmp_path)
    assert verified(path).layers == 1
    assert "it lacks DENSIFY" in snugfit.plan(path).summary()


def test_a_layer_with_sparse_weights_is_the_same_as_with_dense_ones(tmp_path):
    net = Network()
    net.fully_connected(net.input((1, 64)), 8)
    model = unpacked(net.to_bytes())
    (graph,) = model.subgraphs
    weights = graph.tensors[graph.operators[0].inputs[1]]
    values = model.buffers[weights.buffer].data.view(np.int8).reshape(8, 64)
    values = values * (pruned((8, 4), 0.5) != 0).repeat(16, axis=1)
    model.buffers[weights.buffer].data = values.ravel().view(np.uint8)
    dense = snugfit.compile(saved(model, tmp_path))

    make_sparse(model, weights, values, (0, 1, 2), (1,), {1: 16})
    sparse = snugfit.compile(path := saved(model, tmp_path))
    assert all(sparse.files[name] == dense.files[name] for name in ("m.c", "m_constants.c"))
    assert "FULLY_CONNECTED with sparse weights" in sparse.plan.summary()
    assert verified(path).layers == 1


def first_listed(name, *values):
    def damage(sparsity):
        getattr(sparsity.dimMetadata[2], name).values[: len(values)] = values

    return damage


DAMAGE = {
    "a level twice": lambda s: change(s, traversalOrder=[0, 1, 1, 3]),
    "a block before its axis": lambda s: change(s, traversalOrder=[0, 1, 3, 2]),
    "too few levels": lambda s: s.dimMetadata.pop(),
    "blocks on no axis": lambda s: change(s, blockMap=[-1]),
    "an empty block": lambda s: change(s.dimMetadata[3], denseSize=0),
    "a block that does not divide": lambda s: change(s.dimMetadata[3], denseSize=3),
    "another length": lambda s: change(s.dimMetadata[0], denseSize=5),
    "an unknown format": lambda s: change(s.dimMetadata[2], format=2),
    "no indices": lambda s: change(s.dimMetadata[2], arrayIndices=None),
    "too few segments": lambda s: s.dimMetadata[2].arraySegments.values.pop(),
    "a falling segment": first_listed("arraySegments", 0, 5),
    "a negative index": first_listed("arrayIndices", -1),
    "an index past the end": first_listed("arrayIndices", 2),
    "an index twice": first_listed("arrayIndices", 1, 1),
}


@pytest.mark.parametrize("name", DAMAGE)
def test_what_describes_no_tensor_is_refused(name, tmp_path):
    model, tensor = adding(pruned(SHAPE, 1), "blocks", lists="Int32")
    DAMAGE[name](tensor.sparsity)
    with pytest.raises(InputError, match=r"tensor \d+ .* has sparsity .*export the model again"):
        read_model(saved(model, tmp_path))


def test_too_few_values_are_refused(tmp_path):
    model, tensor = adding(pruned(SHAPE), "rows")
    model.buffers[tensor.buffer].data = model.buffers[tensor.buffer].data[:-4]
    with pytest.raises(InputError, match="too little data"):
        read_model(saved(model, tmp_path))


def test_an_empty_constant_costs_nothing_however_long_its_other_axes(tmp_path):
    model, tensor = adding(pruned(SHAPE), "rows")
    (graph,) = model.subgraphs
    unused = deepcopy(tensor)
    unused.shape = [1 << 20, 1 << 20, 0]
    unused.sparsity.dimMetadata = [table("DimensionMetadata", denseSize=n) for n in unused.shape]
    graph.tensors.append(unused)
    assert len(read_model(saved(model, tmp_path)).graph.operators) == 1


@pytest.mark.parametrize("what", ["an input", "a variable", "int32"])
def test_other_sparse_tensors_are_planned_but_not_compiled(what, tmp_path):
    model, tensor = adding(pruned(SHAPE), "rows")
    (graph,) = model.subgraphs
    if what == "an input":
        graph.tensors[graph.inputs[0]].sparsity = tensor.sparsity
    elif what == "a variable":
        tensor.isVariable = True
    else:
        tensor.type = schema.TensorType.INT32
    path = saved(model, tmp_path)
    assert snugfit.plan(path).ram
    with pytest.raises(InputError, match="sparsity outside a float or int8 constant"):
        snugfit.compile(path)


def test_only_a_sparse_constant_is_densified(tmp_path):
    net = Network()
    net.operator("DENSIFY", [constant(net, pruned(SHAPE))], [y := net.tensor(SHAPE, "float32")])
    net.operator(
        "ADD", [plain_input(net, SHAPE, "float32"), y], [net.tensor(SHAPE, "float32")], "AddOptions"
    )
    with pytest.raises(InputError, match="which is not sparse"):
        read_model(net.save(tmp_path / "m.tflite"))


def test_a_small_file_cannot_stand_for_a_huge_constant(tmp_path):
    model, tensor = adding(pruned(SHAPE), "all compressed")
    tensor.shape = [512, 512, 512]
    with pytest.raises(InputError, match=r"computed constants .* past the limit"):
        read_model(saved(model, tmp_path))


@pytest.mark.filterwarnings("error")
@pytest.mark.parametrize("form", FORMS)
def test_changed_bytes_are_read_or_refused(form, tmp_path):
    content, path = packed(adding(pruned(SHAPE, 0.05), form)[0]), tmp_path / "m.tflite"
    generator, outcomes = random.Random(0), set()
    for _ in range(100):
        path.write_bytes(mutated(content, generator))
        try:
            read_model(path)
            outcomes.add("read")
        except InputError:
            outcomes.add("refused")
    assert outcomes == {"read", "refused"}
