import shutil
import subprocess
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

HERE = Path(__file__).parent
CORE = HERE.parents[1] / "src" / "snugfit" / "solver" / "core"
FLAGS = ["-std=c++17", "-pthread", "-fsanitize=address,undefined", "-fno-sanitize-recover=all"]


@pytest.mark.skipif(not shutil.which("c++"), reason="needs a C++ compiler")
def test_the_core_runs_clean_under_asan_and_ubsan(tmp_path):
    # One translation unit builds several times faster than many.
    sources = [path for path in sorted(CORE.rglob("*.cc")) if path.name != "module.cc"]
    whole = tmp_path / "whole.cc"
    whole.write_text("".join(f'#include "{path}"\n' for path in [*sources, HERE / "sanitized.cc"]))
    program = tmp_path / "sanitized"
    subprocess.run(["c++", *FLAGS, f"-I{CORE}", whole, "-o", program], check=True)
    result = subprocess.run([program, "40"], capture_output=True, text=True)
    assert (result.returncode, result.stdout + result.stderr) == (0, "")
