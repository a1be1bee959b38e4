"""An application that calls a library as its users would, and compares it with LiteRT."""

import subprocess
from pathlib import Path

import jinja2

import snugfit
from tests.support.firmware import STRICT
from tests.support.reference import random_inputs, run_litert


def assert_matches_litert(model, folder, tolerance=1e-3, **options):
    """Returns the plan."""
    library = snugfit.compile(model, name="m", **options)
    library.write(folder)
    inputs = random_inputs(model)
    template = jinja2.Template(Path(__file__).with_suffix(".c.jinja").read_text())
    main = template.render(inputs=inputs, outputs=run_litert(model, inputs), tolerance=tolerance)
    (folder / "main.c").write_text(main)
    sources, program = sorted(folder.glob("*.c")), folder / "program"
    command = ["cc", "-std=c99", *STRICT, *sources, "-lOpenCL", "-lm", "-o", program]
    subprocess.run(command, check=True)
    outcome = subprocess.run([program], capture_output=True, text=True)
    print(outcome.stdout)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return library.plan
