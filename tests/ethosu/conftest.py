from importlib.util import find_spec

import pytest


@pytest.fixture(autouse=True, scope="session")
def _vela():
    if not find_spec("ethosu"):
        pytest.skip("ethos-u-vela is not installed")
