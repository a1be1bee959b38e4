"""TFLite files whose signatures name their inputs and outputs, as Keras exports them."""

from examples.demo.tflite_writer import write_subgraphs
from tests.frontends.editing import packed, table, unpacked
from tests.support.tflite_builder import Network


def signed(path, net, outputs, input_names, output_names):
    """The names are in order, or map to positions among the inputs or outputs."""
    model = unpacked(write_subgraphs([net.subgraph(*outputs)], ["serving_default"]))
    name_ports(model, 0, input_names, output_names)
    path.write_bytes(packed(model))
    return path


def name_ports(model, number, input_names, output_names):
    def entries(names, indices):
        pairs = (
            names.items() if isinstance(names, dict) else zip(names, range(len(names)), strict=True)
        )
        return [table("TensorMap", name=name, tensorIndex=indices[n]) for name, n in pairs]

    signature, graph = model.signatureDefs[number], model.subgraphs[number]
    signature.inputs = entries(input_names, graph.inputs)
    signature.outputs = entries(output_names, graph.outputs)


def dense(path, inputs=("row",), outputs=("scores",), tensors=("in:0", "call:0"), sizes=(6, 4)):
    net = Network()
    y = net.fully_connected(net.input((1, sizes[0]), name=tensors[0]), sizes[1], name=tensors[1])
    return signed(path, net, [y], inputs, outputs)


def stepper(
    path, inputs=("state1", "row", "state0"), outputs=("next_state0", "scores", "next_state1")
):
    """Its two states are alike, and stand in another order among the outputs."""
    net = Network()
    second, row, first = (net.input((1, size), name=f"in:{n}") for n, size in enumerate((8, 6, 8)))
    a = net.add(net.fully_connected(row, 8), first, name="call:0")
    b = net.add(a, second, name="call:2")
    return signed(path, net, [a, net.fully_connected(b, 4, name="call:1"), b], inputs, outputs)
