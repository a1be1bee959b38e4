import pytest

from tests.support.tflite_builder import Network


def classifier(seed, side):
    net = Network(seed)
    x = net.conv(net.input((1, side, side, 2), name="image"), 8, name="features")
    x = net.add(x, net.conv(net.depthwise(x), 8, (1, 1)))
    net.softmax(net.fully_connected(net.mean(net.conv(x, 12, stride=2)), 4), name="scores")
    return net


@pytest.fixture(scope="session")
def small(tmp_path_factory):
    return classifier(0, 12).save(tmp_path_factory.mktemp("small") / "small.tflite")


@pytest.fixture(scope="session")
def large(tmp_path_factory):
    return classifier(1, 24).save(tmp_path_factory.mktemp("large") / "large.tflite")
