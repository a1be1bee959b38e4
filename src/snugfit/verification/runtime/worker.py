"""Calls `load` in the module named first, with the pickle named second, and replies in its place.

Tensors go by index or by name. `load` takes the model's `path` and `signature`; for each run the
`inputs` and our `layers`, with state as the run leaves it; the layers that are `wanted`; and the
positions of the wanted `outputs`.

It returns remarks on how it has restated the model, and an iterator over the runs. That gives for
each its own values of the wanted layers that it has, in our layout, and a list of those outputs.
For a run that halts early, it gives None.

The file "loaded" tells a runtime that fails in a run, even by a signal, from one that refuses.
"""

import pickle
import sys
from importlib import import_module
from pathlib import Path
from types import ModuleType

if __name__ == "__main__":
    # As a package of its own, this folder loads without the rest of Snugfit.
    sys.modules["workers"] = ModuleType("workers")
    sys.modules["workers"].__path__ = [str(Path(__file__).parent)]
    exchange = Path(sys.argv[2])
    try:
        worker = import_module(f"workers.{sys.argv[1]}")
        remarks, runs = worker.load(**pickle.loads(exchange.read_bytes()))
        exchange.with_name("loaded").touch()
        reply = remarks, list(runs)
    except Exception as refusal:  # The runtimes' errors have no other base in common.
        sys.exit(f"{type(refusal).__name__}: {refusal}")
    exchange.write_bytes(pickle.dumps(reply))
