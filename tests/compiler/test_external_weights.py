"""Weights outside the program: their file, and what a run makes of the wrong ones."""

import ctypes
import json
import re
import subprocess
import zlib
from dataclasses import replace

import numpy as np
import pytest
import tflite

import snugfit
from snugfit import checker
from snugfit.board import Board, Device, Pool, PoolKind
from snugfit.errors import DoesNotFitError, InputError, UnsafePlanError
from tests.support.firmware import COMPILERS, STRICT
from tests.support.reference import random_inputs, run_tflm
from tests.support.tflite_builder import Network

BAD_WEIGHTS = -2


def board(*pools):
    pools = pools or ({},)
    flash = Pool("flash", PoolKind.CONSTANT, external=True)
    return Board(constant_pools=tuple(replace(flash, **changes) for changes in pools))


def save(path, seed=0, nudged=False):
    """`nudged` changes one weight by one step."""
    net = Network(seed)
    x = net.fully_connected(net.input((1, 32), name="x"), 32)
    net.fully_connected(x, 8, name="y")
    content = bytearray(net.to_bytes())
    if nudged:
        subgraph = (read := tflite.Model.GetRootAs(content)).Subgraphs(0)
        weights = subgraph.Tensors(subgraph.Operators(0).Inputs(1))
        read.Buffers(weights.Buffer()).DataAsNumpy()[333] ^= 1
    path.write_bytes(content)
    return path


class Firmware:
    """A library in this process, whose weights are whatever a test passes."""

    def __init__(self, library, folder):
        library.write(folder)
        command = [*COMPILERS["c"], *STRICT, "-O1", "-shared", "-fPIC", *folder.glob("*.c")]
        subprocess.run([*command, "-lm", "-o", folder / "firmware.so"], check=True)
        self._code = ctypes.CDLL(str(folder / "firmware.so"))

    def call(self, function, *images, ports=()):
        held = [None if image is None else aligned(image) for image in images]
        structs = [*([port] for port in ports), held]
        addresses = ([x if x is None else x.ctypes.data for x in each] for each in structs)
        return self._code[function](*((ctypes.c_void_p * len(x))(*x) for x in addresses))

    def run(self, *images, name="m", x=bytes(32)):
        y = aligned(b"\x55" * 8)
        return self.call(f"{name}_run", *images, ports=(aligned(x), y)), y.tobytes()


def aligned(data):
    room = np.empty(len(data) + 64, np.uint8)
    array = room[-room.ctypes.data % 64 :][: len(data)]
    array[:] = np.frombuffer(data, np.uint8)
    return array


@pytest.fixture(scope="module")
def model(tmp_path_factory):
    return save(tmp_path_factory.mktemp("model") / "m.tflite")


@pytest.fixture(scope="module")
def library(model):
    return snugfit.compile(model, board=board(), io="caller")


@pytest.fixture(scope="module")
def firmware(library, tmp_path_factory):
    return Firmware(library, tmp_path_factory.mktemp("firmware"))


@pytest.fixture(scope="module")
def image(library):
    return library.weights["m_flash.bin"]


def image_of(path):
    return snugfit.compile(path, board=board(), io="caller").weights["m_flash.bin"]


@pytest.mark.needs_tflm
def test_the_file_gives_tflite_micros_result(model, firmware, image):
    (x,) = random_inputs(model)
    assert firmware.run(image, x=x.tobytes()) == (0, run_tflm(model, [x])[0].tobytes())
    assert firmware.call("m_check_weights", image) == 0


def test_the_file_the_macros_and_the_plan_agree(model, library, image, tmp_path, command):
    library.write(tmp_path)
    assert (tmp_path / "m_flash.bin").read_bytes() == image == image_of(model)
    macros = dict(re.findall(r"CONSTANT_POOL_(\w+) ((?:.*\\\n)+.*|\w+)", library.files["m.h"]))
    assert bytes(map(int, re.findall(r"\d+", macros["DATA"]))) == image
    assert macros["CRC32"] == f"0x{zlib.crc32(image):08X}u"
    sizes = {x["name"]: x["size"] for x in json.loads(library.files["plan.json"])["pools"]}
    assert int(macros["SIZE"]) == sizes["flash"] == library.plan.constants == len(image)
    assert command("check", "plan.json")[0] == 0


def test_other_weights_are_refused_before_any_output_is_written(firmware, image, tmp_path):
    retrained = image_of(save(tmp_path / "m.tflite", seed=1))
    nudged = image_of(save(tmp_path / "m.tflite", nudged=True))
    assert len(retrained) == len(nudged) == len(image)
    wrong = [None, retrained, nudged]
    for before in (b"\xff" * len(image), bytes(len(image)), retrained, nudged):
        wrong.append(before)
        for cut in (16, 100, len(image) // 2, len(image) - 16):
            wrong += [image[:cut] + before[cut:], before[:cut] + image[cut:]]
    for each in wrong:
        assert firmware.run(each) == (BAD_WEIGHTS, b"\x55" * 8)
        assert firmware.call("m_check_weights", each) == BAD_WEIGHTS


def test_the_full_check_finds_a_flipped_bit_in_any_byte(firmware, image):
    for at in range(len(image)):
        damaged = bytearray(image)
        damaged[at] ^= 1 << at % 8
        assert firmware.call("m_check_weights", damaged) == BAD_WEIGHTS, at


@pytest.mark.parametrize("alignment", [1, 256])
def test_the_capacity_counts_the_stamps(model, alignment):
    def plan(capacity):
        return snugfit.plan(model, board=board({"capacity": capacity, "alignment": alignment}))

    with pytest.raises(DoesNotFitError) as error:
        plan(10)
    needed = int(re.search(r"([\d,]+) bytes needed, 10 av", str(error.value))[1].replace(",", ""))
    assert plan(needed).constants == needed
    with pytest.raises(DoesNotFitError, match=" 1 missing"):
        plan(needed - 1)


def test_the_checker_keeps_weights_off_the_stamps(library):
    layout = library.plan._planned.layout
    pools = [replace(use, size=use.size - use.stamped) for use in layout.pools]
    with pytest.raises(UnsafePlanError, match="overlaps the pool's stamp"):
        checker.check(replace(layout, pools=tuple(pools)))


def test_a_model_needs_only_the_pools_that_hold_its_weights(model, tmp_path):
    other = save(tmp_path / "other.tflite", seed=1)
    net = Network(2)
    net.reshape(net.slice(net.input((1, 32)), (0, 0), (1, 8)), (8,))
    pools = board({"name": "small", "capacity": 1100}, {"name": "large"}, {"name": "spare"})
    models = model, other, net.save(tmp_path / "bare.tflite")
    library = snugfit.compile(*models, name="app", board=pools, io="caller")
    firmware = Firmware(library, tmp_path / "out")
    assert list(library.weights) == ["app_small.bin", "app_large.bin"]
    small, large = library.weights.values()
    for name in ("app_m", "app_other"):
        assert firmware.run(small, large, None, name=name)[0] == 0
        assert firmware.run(large, small, None, name=name)[0] == BAD_WEIGHTS
    assert firmware.run(None, None, None, name="app_bare")[0] == 0


def test_the_host_reads_no_pool_beyond_its_reach(model):
    cores = Device("cpu", "portable"), Device("other", "portable")
    flash = Pool("flash", PoolKind.CONSTANT, external=True, devices=("other",))
    far = Board(cores, constant_pools=(flash,))
    source = snugfit.compile(model, board=far, place={"*": "other"}).files["m.c"]
    assert "if (!pools || !pools->flash) return -2" in source
    assert "pool[" not in source.partition("m_check_weights")[2]


def test_a_recompile_removes_its_own_file_and_no_copy(model, library, image, tmp_path):
    library.write(tmp_path)
    (tmp_path / "m_flash_v1.bin").write_bytes(image)
    assert snugfit.compile(model).write(tmp_path) == [tmp_path / "m_flash.bin"]
    (tmp_path / "m_flash.bin").write_bytes(image + b"signature")
    with pytest.raises(InputError, match=r"m_flash\.bin exists and was not generated"):
        library.write(tmp_path)
