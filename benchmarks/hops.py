"""What a run takes with --hop, beside a whole window."""

from benchmarks.corpus import corpus_folder
from benchmarks.markdown import Cell, table
from snugfit import api
from snugfit.errors import SnugfitError
from snugfit.verification import Verification

CORE = "cortex-m4"
RUNS = 300
CHAIN = ("more-models/audio_preprocessor_int8.tflite", "models/micro_speech.tflite")
HOPS = {
    "exports/kws_valid_int8.tflite": 1,
    "models/str_ww.tflite": 1,
    "models/kws.tflite": 2,
    "exports/tcn_int8.tflite": 1,
    "exports/accel_int8.tflite": 8,
    "models/micro_speech.tflite": 80,
}


def hops() -> str:
    header = ["Model", "Hop", "Whole window", "A run, `speed`", "Window / run", "RAM, `speed`"]
    header += ["A run, `ram`", "RAM, `ram`"]
    rows: list[list[Cell]] = []
    for name, hop in HOPS.items():
        if (path := corpus_folder() / name).is_file():
            whole = checked(api.verify(path, cpu=CORE, optimize="speed", runs=1)).cycles
            fast, small = (
                checked(api.verify(path, cpu=CORE, optimize=goal, hop=hop, runs=RUNS))
                for goal in ("speed", "ram")
            )
            speed = [fast.cycles, whole and fast.cycles and whole / fast.cycles, fast.ram]
            rows.append([path.stem, hop, whole, *speed, small.cycles, small.ram])
    paths = [corpus_folder() / name for name in CHAIN]
    fast, small = (
        checked(api.verify(*paths, chain=True, cpu=CORE, optimize=goal, runs=RUNS))
        for goal in ("speed", "ram")
    )
    figures = [fast.cycles, None, fast.ram, small.cycles, small.ram]
    rows.append(["front end and micro_speech", None, None, *figures])
    return f"## Modelled cycles and bytes with `--hop`, on the {CORE}\n\n{table(header, rows)}"


def checked(verification: Verification) -> Verification:
    if not verification.ok:
        raise SnugfitError(verification.summary())
    return verification
