import os

import pytest

from snugfit.backends.opencl.presence import present_device
from snugfit.errors import MissingToolError


@pytest.fixture(scope="session")
def device():
    """This machine's OpenCL device. Without one the test is skipped, or in CI failed."""
    try:
        found = present_device()
    except MissingToolError as error:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)(str(error))
    # Plans follow the device, so the tests would pass in the other form unnoticed.
    if os.environ.get("SNUGFIT_TEST_POOLED") == "true" and not found.pitch_alignment:
        pytest.fail(f"{found.name} makes no images over buffers")
    return found
