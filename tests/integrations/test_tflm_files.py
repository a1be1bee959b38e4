"""What TFLite Micro makes of a file's own tensors, and what a planned file keeps."""

import re
import zipfile
from io import BytesIO

import numpy as np
import pytest

import snugfit
from examples.demo.tflite_writer import write_subgraphs
from tests.frontends.editing import change, packed, plain, schema, table, unpacked
from tests.integrations.test_tflm import run
from tests.models.graphs import apply, assign, initialize, read
from tests.support.reference import random_inputs
from tests.support.tflite_builder import Network


def dequantized_weights(net):
    weights = net.dequantize(net.constant((64, 128)))
    x, y = net.input((1, 128), "float32"), net.tensor((1, 64), "float32")
    net.operator("FULLY_CONNECTED", [x, weights], [y], "FullyConnectedOptions")
    return [y]


def unread_result(net):
    x = net.input((1, 16))
    net.fully_connected(x, 512)
    return [net.fully_connected(x, 16)]


def resource_variable(net):
    x = net.input((16,), "float32")
    initialize(net, total=[0] * 16)
    total = apply(net, "ADD", x, read(net, "total", x))
    assign(net, "total", total)
    return [total]


@pytest.mark.needs_tflm
@pytest.mark.parametrize("build", [dequantized_weights, unread_result, resource_variable])
def test_the_summary_gives_the_interpreters_own_head(build, tmp_path, capfd):
    net = Network()
    path = net.save(tmp_path / "m.tflite", build(net))
    _, head = run(path.read_bytes(), [random_inputs(path)], capfd)
    plan = snugfit.plan(path)
    figure = re.search(r"TFLM's planner +([\d,]+)", plan.summary())[1]
    assert figure == f"{head + plan._planned.layout.state:,}"


def without_plan(content):
    """Every field, but for the operators' order and the offline plan."""
    model = plain(unpacked(content))
    model["subgraphs"][0]["operators"].sort(key=lambda operator: operator["outputs"])
    entries = model["metadata"] or []
    if entries and entries[-1]["name"] == b"OfflineMemoryAllocation":
        del model["buffers"][entries.pop()["buffer"]]
    return model | {"metadata": entries}


def branches():
    net = Network()
    x = net.input((1, 16))
    wide = [net.fully_connected(x, 1024) for _ in range(3)]
    return net.subgraph(*(net.fully_connected(tensor, 16) for tensor in wide))


def test_a_planned_file_keeps_every_field(tmp_path):
    model = unpacked(write_subgraphs([branches()], ["main"]))
    (graph,) = model.subgraphs
    change(
        model,
        description="described",
        metadataBuffer=[1],
        metadata=[table("Metadata", name="note", buffer=2)],
        externalBufferGroups=[table("ExternalBufferGroup", name="group")],
        externalBuffers=[table("ExternalBuffer", id=1, length=8)],
    )
    change(graph, debugMetadataIndex=0)
    change(graph.operators[0], debugMetadataIndex=1)
    change(graph.operators[0].builtinOptions, quantSpec=[1, 2])
    change(model.operatorCodes[0], version=99)
    change(model.signatureDefs[0], inputs=[table("TensorMap", name="x")])
    change(
        graph.tensors[1].quantization,
        detailsType=schema.QuantizationDetails.BlockwiseQuantization,
        details=table("BlockwiseQuantization", blockSize=8),
    )
    # Labels travel in an archive after the flatbuffer.
    archive = BytesIO(packed(model))
    with zipfile.ZipFile(archive, "a") as files:
        files.writestr("labels.txt", "yes\nno\n")
    (tmp_path / "m.tflite").write_bytes(archive.getvalue())

    planned = snugfit.plan_for_tflm(tmp_path / "m.tflite")
    assert planned.head < planned.unplanned_head
    assert without_plan(planned.content) == without_plan(archive.getvalue())
    assert zipfile.ZipFile(BytesIO(planned.content)).read("labels.txt") == b"yes\nno\n"


def test_weights_after_the_flatbuffer_are_brought_inside(tmp_path):
    graph = branches()
    (tmp_path / "m.tflite").write_bytes(write_subgraphs([graph], outside=True))
    planned = snugfit.plan_for_tflm(tmp_path / "m.tflite").content
    assert without_plan(planned) == without_plan(write_subgraphs([graph]))
    constants = (buffer.data for buffer in unpacked(planned).buffers if buffer.data is not None)
    start = np.frombuffer(planned, np.uint8).ctypes.data
    assert {(data.ctypes.data - start) % 16 for data in constants} == {0}
