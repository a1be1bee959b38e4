"""What weights of fewer bits save in flash, and what they cost in RAM and time."""

from pathlib import Path
from tempfile import TemporaryDirectory

from benchmarks.corpus import corpus_folder
from benchmarks.hops import checked
from benchmarks.markdown import Cell, table
from snugfit import api
from tests.support.compressing import binned, with_compression_metadata, with_narrow_weights

CORE = "cortex-m4"
MODELS = ("kws", "resnet", "ad01")
WAYS = {
    "int8": bytes,
    "int4": with_narrow_weights,
    "3-bit tables": lambda content: with_compression_metadata(binned(content, 3), 3),
}


def compressed_weights() -> str:
    header = ["Model", "Weights", "Constants", "Cycles, `speed`", "RAM, `speed`"]
    header += ["Cycles, `ram`", "RAM, `ram`"]
    rows: list[list[Cell]] = []
    with TemporaryDirectory() as folder:
        for name in MODELS:
            path = Path(folder, f"{name}.tflite")
            for way, convert in WAYS.items():
                path.write_bytes(convert((corpus_folder() / "models" / path.name).read_bytes()))
                row: list[Cell] = [name, way, api.plan(path, cpu=CORE).constants]
                for goal in ("speed", "ram"):
                    result = checked(api.verify(path, cpu=CORE, optimize=goal, runs=1))
                    row += result.cycles, result.ram
                rows.append(row)
    title = f"Bytes and modelled cycles with compressed weights, on the {CORE}"
    return f"## {title}\n\n{table(header, rows)}"
