"""Reading the constants that TFLite Micro's tools compress."""

import numpy as np
import pytest

import snugfit
from snugfit.errors import InputError, SnugfitError
from tests.frontends.editing import unpacked
from tests.models.graphs import verified
from tests.support.compressing import binned, with_compression_metadata, with_decode_operators
from tests.support.tflite_builder import Network

INDICES, HUFFMAN, PRUNED = range(3)
TABLE = np.array([-100, 3, 50, 127], np.int8)
CHOICES = np.random.default_rng(0).choice(4, 24, p=[0.4, 0.3, 0.15, 0.15])


def bits(text):
    return np.packbits([int(each) for each in text.ljust(-(-len(text) // 32) * 32 + 32, "0")])


def huffman(dtype):
    """The codes are 0, 10, 110 and 111. The first table takes two bits, and the second one."""
    width = 8 * np.dtype(dtype).itemsize - 5
    a, b, c, d = TABLE.view(np.uint8).tolist()
    entries = [(1, 1, a), (1, 1, a), (1, 2, b), (0, 0, 1), (1, 1, c), (1, 1, d)]
    tables = np.array(
        [(16 * flag + count << width) + value for flag, count, value in entries], dtype
    )
    data = bits("".join(("0", "10", "110", "111")[n] for n in CHOICES))
    return data, [HUFFMAN, 1, 0, 0, 1, 0x10 + (dtype == np.uint32)], tables


ENCODED = {
    "indices": (bits("".join(f"{n:03b}" for n in CHOICES)), [INDICES, 1, 0, 0, 1, 3, 4], TABLE),
    "short huffman": huffman(np.uint16),
    "long huffman": huffman(np.uint32),
    "pruned": (
        bits("".join(str(int(n != 1)) for n in CHOICES)),
        [PRUNED, 1, 0, 0, 1],
        TABLE[CHOICES[CHOICES != 1]],
    ),
}


def concatenating(path, data, header, tables):
    net = Network()
    scaled = {"scale": 0.1, "zero_point": 3}
    extra = np.frombuffer(bytes(header).ljust(16, b"\0") + tables.tobytes(), np.uint8)
    decoded, y = net.tensor((1, 24), "int8", **scaled), net.tensor((2, 24), "int8", **scaled)
    stored = [net.tensor(each.shape, "uint8", data=each) for each in (data, extra)]
    net.operator("TFLM_DECODE", stored, [decoded])
    x = net.input((1, 24), like=decoded)
    net.operator("CONCATENATION", [x, decoded], [y], "ConcatenationOptions", Axis=0)
    return net.save(path)


@pytest.mark.parametrize("method", ENCODED)
def test_each_method_gives_what_tflite_micro_does(method, tmp_path):
    path = concatenating(tmp_path / "m.tflite", *ENCODED[method])
    (operator,) = snugfit.plan(path)._planned.models[0].graph.operators
    assert operator.inputs[1].data.ravel().tolist() == TABLE[CHOICES].tolist()
    assert "TFLite Micro" in verified(path).references


@pytest.mark.parametrize("method", ENCODED)
@pytest.mark.parametrize("short", ["data", "tables"])
def test_what_ends_too_soon_is_refused(method, short, tmp_path):
    data, header, tables = ENCODED[method]
    parts = (data[:2], header, tables) if short == "data" else (data, header, tables[:3])
    with pytest.raises(InputError, match="compress the model again"):
        snugfit.plan(concatenating(tmp_path / "m.tflite", *parts))


@pytest.mark.parametrize(
    ("header", "named"), [([200, 1], "compression method 200"), ([0, 2, 0, 0, 1], r"version 2\.1")]
)
def test_what_is_unknown_is_refused_by_name(header, named, tmp_path):
    data, _, tables = ENCODED["indices"]
    with pytest.raises(SnugfitError, match=named):
        snugfit.compile(concatenating(tmp_path / "m.tflite", data, header, tables))


def branches():
    net = Network()
    x = net.input((1, 8, 8, 16))
    left, right = net.conv(x, 64), net.conv(x, 64)
    net.add(net.conv(left, 2), net.conv(right, 2))
    return binned(net.to_bytes(), 2)


def test_later_metadata_is_refused(tmp_path):
    (tmp_path / "m.tflite").write_bytes(with_compression_metadata(branches(), 2, version=2))
    with pytest.raises(InputError, match="COMPRESSION_METADATA has version 2"):
        snugfit.plan(tmp_path / "m.tflite")


def test_a_plan_for_tflite_micro_keeps_each_reader_after_its_own_decoding(tmp_path):
    (tmp_path / "m.tflite").write_bytes(with_decode_operators(branches(), 2))
    model = unpacked(snugfit.plan_for_tflm(tmp_path / "m.tflite").content)
    operators = model.subgraphs[0].operators
    decoding = [n for n, x in enumerate(operators) if model.operatorCodes[x.opcodeIndex].customCode]
    assert len(decoding) == 4
    assert all(operators[n].outputs[0] in operators[n + 1].inputs for n in decoding)
