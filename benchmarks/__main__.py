"""Prints Snugfit's RAM, speed, stack, flash and compile time beside the baselines."""

import argparse
import sys

from benchmarks import compressed, desktop, hops, layers, opencl, packing, tables
from benchmarks.corpus import CPUS, corpus_folder, read_baselines, read_manifest
from snugfit.errors import SnugfitError

TABLES = {
    "ram": tables.ram,
    "cycles": tables.cycles,
    "layers": lambda _, cpus: layers.rates(cpus),
    "hops": lambda _models, _cpus: hops.hops(),
    "compressed": lambda _models, _cpus: compressed.compressed_weights(),
    "instructions": tables.instructions,
    "cores": tables.other_cores,
    "desktop": lambda _models, _cpus: desktop.against_xnnpack(),
    "footprint": tables.footprint,
    "opencl": opencl.device_memory,
    "time": tables.compile_time,
}
EVERY_CPU = {"cycles": tables.MODELLED_CORES, "cores": tables.COUNTED_CORES}


def main() -> int:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("models", nargs="*", metavar="MODEL", help="default: all with baselines")
    names = [*TABLES, *packing.TABLES]
    parser.add_argument("--table", action="append", choices=names, help="repeatable; default: all")
    cpus = dict.fromkeys([*CPUS, *tables.MODELLED_CORES, *tables.COUNTED_CORES])
    parser.add_argument("--cpu", action="append", choices=cpus, help="repeatable; default: all")
    arguments = parser.parse_args()

    folder = corpus_folder()
    if missing := [each.file for each in read_manifest() if not (folder / each.file).is_file()]:
        parser.error(f"{folder} lacks {missing[0]}; run `make corpus`, or set SNUGFIT_CORPUS")
    baselines = read_baselines(folder)
    for name in arguments.models:
        if name not in baselines:
            parser.error(f"no baseline for {name!r}; choose from {', '.join(baselines)}")
    models = [baselines[name] for name in arguments.models or baselines]

    by_model = [name for name in TABLES if name not in ("layers", "hops", "compressed", "desktop")]
    try:
        for name in arguments.table or (by_model if arguments.models else names):
            if name in packing.TABLES:
                text = packing.TABLES[name](folder)
            else:
                text = TABLES[name](models, arguments.cpu or EVERY_CPU.get(name, CPUS))
            print(text, end="\n\n", flush=True)
    except SnugfitError as error:
        print(f"error: {error}", file=sys.stderr)
        return error.exit_status
    return 0


if __name__ == "__main__":
    sys.exit(main())
