import re
import subprocess
import sys
import sysconfig
from pathlib import Path

import pytest

from examples.demo.shapes import CLASSES

pytestmark = pytest.mark.slow

DEMO = Path(__file__).parent.parent / "examples/demo"


def test_the_demo_trains_compiles_and_classifies(tmp_path):
    settings = [
        f"OUT={tmp_path}",
        f"PYTHON='{sys.executable}'",
        f"SNUGFIT='{sysconfig.get_path('scripts')}/snugfit'",
        "CFLAGS=-O2 -Wall -Wextra -Werror -Wvla",
    ]
    result = subprocess.run(["make", "-C", DEMO, *settings], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr

    assert tuple(re.findall(r"it is a (\w+)", result.stdout)) == CLASSES
    right, count = map(int, re.search(r"(\d+) of (\d+) new pictures", result.stdout).groups())
    assert count == 1000
    assert right >= 950
