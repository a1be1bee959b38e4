"""Programs that hold a library, an input and LiteRT's results, and need only libOpenCL to run.

`python -m tests.opencl.standalone FOLDER` builds them for three public models, to try anywhere.
"""

import subprocess
import sys
from itertools import product
from pathlib import Path
from tempfile import TemporaryDirectory

import jinja2

import snugfit
from tests.opencl.boards import MODELS, SMALL_LIMIT, adreno
from tests.support.corpus import find_corpus
from tests.support.firmware import STRICT
from tests.support.reference import random_inputs, run_litert

TOLERANCE = 1e-3
FORMS = {
    "pooled": {},
    "objects": {"images_over_buffers": False},
    "mixed": {"images_over_buffers": False, "texture_spatial_limit": SMALL_LIMIT},
}


def build(model, program, tolerance=TOLERANCE, **options):
    """Returns the plan."""
    library = snugfit.compile(model, name="m", **options)
    inputs = random_inputs(model)
    template = jinja2.Template(Path(__file__).with_suffix(".c.jinja").read_text())
    main = template.render(inputs=inputs, outputs=run_litert(model, inputs), tolerance=tolerance)
    with TemporaryDirectory() as folder:
        library.write(folder)
        Path(folder, "main.c").write_text(main)
        sources = sorted(Path(folder).glob("*.c"))
        command = ["cc", "-std=c99", *STRICT, *sources, "-lOpenCL", "-lm", "-o", program]
        subprocess.run(command, check=True)
    return library.plan


def assert_matches_litert(model, folder, tolerance=TOLERANCE, **options):
    """Returns the plan."""
    plan = build(model, folder / "program", tolerance, **options)
    outcome = subprocess.run([folder / "program"], capture_output=True, text=True)
    print(outcome.stdout)
    assert outcome.returncode == 0, outcome.stdout + outcome.stderr
    return plan


if __name__ == "__main__":
    (destination,) = map(Path, sys.argv[1:])
    destination.mkdir(parents=True, exist_ok=True)
    for name, form in product(MODELS, FORMS):
        path = find_corpus() / "models" / f"{name}.tflite"
        build(path, destination / f"{name}-{form}", board=adreno(**FORMS[form]))
