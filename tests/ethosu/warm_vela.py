"""Vela, imported once and forked for each run: starting it costs more than a small model does.

Each line of input holds a folder and arguments, and is answered by the exit status.
"""

import json
import os
import sys
from multiprocessing import get_context
from pathlib import Path

from ethosu.vela.vela import main


def run(folder, arguments):
    os.chdir(folder)
    with Path("log").open("w") as log:
        os.dup2(log.fileno(), sys.stdout.fileno())
        os.dup2(log.fileno(), sys.stderr.fileno())
    sys.exit(main(arguments))


for line in sys.stdin:
    child = get_context("fork").Process(target=run, args=json.loads(line))
    child.start()
    child.join()
    print(child.exitcode, flush=True)
