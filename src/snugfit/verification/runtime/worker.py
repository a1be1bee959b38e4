"""Calls `run` in the file named first, with the pickle named second, and replies in its place.

`run` takes the model's `path` and `signature`, and for each run the `inputs` and our `layers`, both
by index or by name. For each run it returns its own values of the layers that it has, in our
layout, and a list of the model's outputs, with None for any that it lacks.
"""

import pickle
import runpy
import sys
from pathlib import Path

if __name__ == "__main__":
    exchange = Path(sys.argv[2])
    try:
        reply = runpy.run_path(sys.argv[1])["run"](**pickle.loads(exchange.read_bytes()))
    except Exception as refusal:  # The runtimes' errors have no other base in common.
        sys.exit(f"{type(refusal).__name__}: {refusal}")
    exchange.write_bytes(pickle.dumps(reply))
