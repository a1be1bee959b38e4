import pytest

import snugfit
from tests.support.tflite_builder import Network


@pytest.fixture(scope="session")
def markup():
    return '</script><img src=x onerror="alert(1)">&\x01'


@pytest.fixture(scope="session")
def model(tmp_path_factory, markup):
    net = Network(0)
    x = net.conv(net.input((1, 24, 24, 8), name=markup), 16, name="features")
    net.conv(net.depthwise(x), 8, (1, 1), name="result")
    return net.save(tmp_path_factory.mktemp("report") / "small.tflite")


@pytest.fixture(scope="session")
def library(model):
    return snugfit.compile(model)
