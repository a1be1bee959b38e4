import pytest

from snugfit.devices import VirtualDevice
from snugfit.errors import InputError
from tests.devices.toys import toy_devices


def test_joining_merges_fields():
    joined = VirtualDevice(type="gpu", id="a").join(VirtualDevice(id="a", scope="global"))
    assert joined == VirtualDevice(type="gpu", id="a", scope="global")


@pytest.mark.parametrize("field", ["type", "id", "target", "scope"])
def test_joining_fails_where_both_are_set_and_differ(field):
    assert VirtualDevice(**{field: "a"}).join(VirtualDevice(**{field: "b"})) is None
    assert VirtualDevice(**{field: "a"}).join(VirtualDevice()) == VirtualDevice(**{field: "a"})


def test_defaulting_takes_a_target_only_from_the_same_type():
    host = VirtualDevice(type="cpu", id="cpu", target="cortex-m55", scope="global")
    assert VirtualDevice().with_defaults(host) == host
    assert VirtualDevice(type="cpu", scope="fast").with_defaults(host).target == "cortex-m55"
    assert VirtualDevice(type="cpu", scope="fast").with_defaults(host).scope == "fast"
    assert VirtualDevice(type="gpu").with_defaults(host) == VirtualDevice(
        type="gpu", scope="global"
    )


def test_equal_devices_are_the_same_however_they_were_made():
    devices = toy_devices("cpu dsp npu")
    spellings = [
        VirtualDevice(id="DSP"),
        VirtualDevice(target="Cortex_M4"),
        VirtualDevice(type="CPU").join(VirtualDevice(target="cortex-m4")),
        toy_devices("cpu dsp").virtual["dsp"],
    ]
    assert {devices.canonical(each) for each in spellings} == {devices.virtual["dsp"]}


def test_a_bare_type_gets_its_first_device_and_the_host_comes_first():
    devices = toy_devices("dsp gpu2 cpu gpu")
    assert devices.name(VirtualDevice(type="gpu")) == "gpu2"
    assert devices.name(VirtualDevice(type="cpu")) == devices.name(VirtualDevice()) == "cpu"
    with pytest.raises(InputError, match=r"no device with type 'npu'.*gpu \(toy-gpu\)"):
        devices.name(VirtualDevice(type="npu"))


def test_a_scope_alone_leaves_the_device_open():
    assert toy_devices("cpu gpu").canonical(VirtualDevice(scope="a")) == VirtualDevice(scope="a")
