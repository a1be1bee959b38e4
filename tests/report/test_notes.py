import snugfit
from examples.demo.tflite_writer import write_subgraphs
from tests.backends import weighted_layers
from tests.support.tflite_builder import Network


def last_line(path, **options):
    """Before the hints."""
    return snugfit.plan(path, **options).summary().partition("\nWith --")[0].splitlines()[-1]


def test_the_summary_names_the_axes_that_it_bound(tmp_path):
    net = Network()
    x = net.input((3, 4), "float32", name="x")
    x.open_axes = (0,)
    net.fully_connected(x, 2).open_axes = (0,)
    path = net.save(tmp_path / "m.tflite")
    assert last_line(path).startswith("Bound the open axis 0 of 'x' to 3;")
    assert "Bound" not in last_line(path, shapes={"x": (5, 4)})


def test_the_summary_names_the_signature_that_it_took(tmp_path):
    nets = Network(0), Network(1)
    roots = [net.subgraph(net.fully_connected(net.input((1, 4)), 2)) for net in nets]
    path = tmp_path / "m.tflite"
    path.write_bytes(write_subgraphs(roots, ["encode", "decode"]))
    assert last_line(path) == "Signature: 'encode'; --signature can choose 'decode'."
    assert last_line(path, signature="decode").startswith("Signature: 'decode';")


def test_the_summary_says_where_tflm_differs(tmp_path):
    def summary(scale):
        net = Network()
        net.inputs = [net.tensor((4,), "int8", scale=0.1, zero_point=0)]
        y = net.tensor((4,), "int8", name="y", scale=scale, zero_point=0)
        net.operator("RELU6", net.inputs, [y])
        return last_line(net.save(tmp_path / "m.tflite"))

    assert summary(0.05).startswith("Differs from TFLite Micro (TFLM) at operator 0 (RELU6 'y')")
    assert "Differs" not in summary(0.1)


def slow_lines(tmp_path, *layers):
    """Each layer is a number of channels, and whether its weights are an input."""
    net = Network()
    x = net.input((1, 8, 8, 8))
    for number, (channels, at_run_time) in enumerate(layers):
        x = net.conv(x, channels, name=f"y{number}")
        if at_run_time:
            weighted_layers.at_run_time(net, net.operators[-1].inputs[1])
    summary = snugfit.plan(net.save(tmp_path / "m.tflite"), cpu="cortex-m4").summary()
    return [line for line in summary.splitlines() if line.startswith("Slow")]


def test_the_summary_names_a_slow_layer_and_the_reason(tmp_path):
    (line,) = slow_lines(tmp_path, (8, False), (8, True))
    assert line.endswith(
        "% of the time: operator 1 (CONV_2D 'y1'). It runs a general kernel, "
        "because its weights are computed at run time."
    )


def test_tuned_layers_and_small_general_ones_are_not_called_slow(tmp_path):
    assert not slow_lines(tmp_path, (8, False), (8, False))
    assert not slow_lines(tmp_path, (1, True), (64, False), (64, False))


def test_layers_that_are_slow_for_one_reason_count_together(tmp_path):
    (line,) = slow_lines(tmp_path, *[(8, True)] * 12)
    assert "at 100% of the time" in line
    assert "and 10 more. Each runs" in line
