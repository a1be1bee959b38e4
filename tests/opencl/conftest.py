import os

import pytest

from snugfit.backends.opencl.presence import present_device
from snugfit.errors import MissingToolError


@pytest.fixture(scope="session")
def device():
    """This machine's OpenCL device. Without one the test is skipped, or in CI failed."""
    try:
        return present_device()
    except MissingToolError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))
