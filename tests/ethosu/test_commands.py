"""The decoder, against Vela's own tables and sizes, and the check that rests on it."""

import struct
from dataclasses import replace

import pytest

import snugfit
from snugfit.backends.ethosu.commands import FEATURE_MAPS, CommandCode, touches
from snugfit.backends.ethosu.invocations import invocations
from snugfit.backends.ethosu.payload import Payload
from snugfit.board import Device
from snugfit.errors import InputError, UnsafePlanError
from snugfit.ir.buffer import Access
from tests.ethosu.double import U65
from tests.support.internals import plan_models
from tests.support.tflite_builder import Network

TWO_CORES = replace(U65, devices=(U65.devices[0], Device("npu", "ethos-u65-512")))


@pytest.fixture(
    scope="module",
    params=[{"board": "corstone-300"}, {"board": TWO_CORES, "io": "caller", "optimize": "speed"}],
    ids=["u55", "u65"],
)
def invocation(request, tmp_path_factory):
    """Strides, dilation, upscaling, broadcasting, transposing, reducing, and look-up tables."""
    net = Network(seed=5)
    x = net.conv(net.input((1, 32, 24, 4)), 24, kernel=(3, 5), stride=(2, 1))
    x = net.depthwise(net.conv(x, 40, dilation=2), stride=(3, 2), padding="VALID")
    x = net.mul(net.resize_nearest(x, (10, 22)), net.input((1, 1, 1, 40)))
    x = net.max_pool(net.transpose(x, (0, 2, 1, 3)), (3, 2))
    net.softmax(net.fully_connected(net.mean(x), 32))
    path = net.save(tmp_path_factory.mktemp("model") / "m.tflite")
    (only,) = invocations(plan_models(path, **request.param).layout, "npu")
    return only


def reach(invocation, region):
    return max(t.end for t in touches(invocation.payload.commands) if t.region == region)


def stream(*words):
    return struct.pack(f"<{len(words)}I", *words)


def test_codes_are_those_of_velas_tables():
    from ethosu.vela.ethos_u55_regs.ethos_u55_regs import cmd0, cmd1

    codes = {each.name[7:].lstrip("_"): each.value for each in cmd0}
    codes |= {each.name[8:]: each.value | 0x4000 for each in cmd1}
    assert all(codes[command.name] == command for command in CommandCode)
    for name, image in FEATURE_MAPS.items():
        ours = {"REGION": image.region, "PRECISION": image.precision}
        for first, fields in (
            (image.tiling, ("WIDTH0_M1", "HEIGHT0_M1", "HEIGHT1_M1")),
            (image.bases, ("BASE0", "BASE1", "BASE2", "BASE3")),
            (image.strides, ("STRIDE_X", "STRIDE_Y", "STRIDE_C")),
        ):
            ours |= {field: first + number for number, field in enumerate(fields)}
        assert ours == {field: codes[f"{name}_{field}"] for field in ours}


def test_the_payload_is_the_one_that_vela_would_write(invocation):
    from ethosu.vela.api import NpuAccelerator, npu_create_driver_payload

    ours = invocation.payload
    words = [word for (word,) in struct.iter_unpack("<I", ours.commands)]
    accelerator = NpuAccelerator[ours.kind.title().replace("-", "_")]
    theirs = npu_create_driver_payload(words, accelerator)
    assert Payload.parse(theirs).commands == ours.commands
    # They differ in the compiler's release, which the driver only logs, and in the ID's low bits.
    assert ours.to_bytes()[8:12] + ours.to_bytes()[16:] == theirs[8:12] + theirs[16:]


def test_addresses_reach_the_end_of_each_region_as_vela_sized_it(invocation):
    for number, region in invocation.regions.items():
        assert 0 <= region.buffer.size - reach(invocation, number) < 32
        assert region.buffer.size % 32 == 0


def test_tensors_are_where_the_commands_read_and_write_them(invocation):
    regions = {region.buffer: number for number, region in invocation.regions.items()}
    places = {
        access: [(regions[t.buffer], t.offset, t.offset + t.extent) for t in invocation.tensors
                 if t.access is access]
        for access in (Access.READ, Access.WRITE)
    }  # fmt: skip
    known = places[Access.READ]
    for touch in touches(invocation.payload.commands):
        if touch.writes:
            known.append((touch.region, touch.start, touch.end))
        elif touch.region:
            assert any(r == touch.region and a <= touch.start < b for r, a, b in known)
    assert [known[-1]] == places[Access.WRITE]


def test_a_region_one_byte_short_is_refused(invocation):
    invocation.check()
    for number, region in invocation.regions.items():
        short = replace(region.buffer, size=reach(invocation, number) - 1)
        regions = invocation.regions | {number: replace(region, buffer=short)}
        tensors = tuple(
            replace(t, buffer=short) if t.buffer is region.buffer else t for t in invocation.tensors
        )
        with pytest.raises(UnsafePlanError, match=f"of region {number}, but .* has {short.size:,}"):
            replace(invocation, regions=regions, tensors=tensors).check()


@pytest.mark.parametrize(("region", "complaint"), [(0, "read-only"), (7, "has no buffer")])
def test_a_stray_write_is_refused(invocation, region, complaint):
    copy = stream(
        CommandCode.DMA0_DST_REGION | region << 16, CommandCode.DMA0_LEN, 16, CommandCode.DMA_START
    )
    payload = replace(invocation.payload, commands=copy + invocation.payload.commands)
    with pytest.raises(UnsafePlanError, match=f"writes bytes 0 to 15 of region .*{complaint}"):
        replace(invocation, payload=payload).check()


def test_a_file_whose_scratch_is_too_small_is_refused(corpus, tmp_path):
    content = (corpus / "models" / "person_detect_vela.tflite").read_bytes()
    path = tmp_path / "short.tflite"
    path.write_bytes(content.replace(stream(1, 74464), stream(1, 74432)))
    with pytest.raises(UnsafePlanError, match="has 74,432"):
        snugfit.plan(path, board="corstone-300")


@pytest.mark.parametrize(
    ("commands", "complaint"),
    [
        (stream(CommandCode.IRQ), "never stop"),
        (stream(0x7, CommandCode.STOP), "unknown code"),
        (stream(CommandCode.DMA0_SRC_REGION | 1 << 25, CommandCode.DMA_START), "strided DMA"),
    ],
)
def test_commands_that_cannot_be_proved_are_refused(commands, complaint):
    with pytest.raises(InputError, match=complaint):
        list(touches(commands))


def test_a_damaged_payload_is_refused():
    whole = Payload(0x1807, 0, stream(CommandCode.IRQ, CommandCode.STOP)).to_bytes()
    for damaged in (*(whole[:size] for size in range(len(whole))), whole * 2, b"COP2" + whole[4:]):
        with pytest.raises(InputError):
            Payload.parse(damaged)
