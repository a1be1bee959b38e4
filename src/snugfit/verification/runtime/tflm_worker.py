"""Runs the model named on the command line in TFLite Micro, from request.npz to reply.npz."""

import sys
from collections import defaultdict
from itertools import count, takewhile

import numpy as np
from tflite_micro.python.tflite_micro.runtime import Interpreter, InterpreterConfig


def main() -> None:
    request = np.load("request.npz")
    names = takewhile(request.__contains__, (f"arr_{number}" for number in count()))
    inputs = [request[name] for name in names]
    interpreter = Interpreter.from_file(
        sys.argv[1],
        arena_size=int(request["arena"]),
        intrepreter_config=InterpreterConfig.kPreserveAllTensors,
    )
    reply = defaultdict(list)
    for run in range(request["runs"]):
        for position, arrays in enumerate(inputs):
            interpreter.set_input(arrays[run, ...], position)
        interpreter.invoke()
        values = {
            index: interpreter.GetTensor(index, 0)["tensor_data"] for index in request["layers"]
        }
        for position, index in enumerate(request["outputs"]):
            values[index] = interpreter.get_output(position)
        for index, value in values.items():
            reply[str(index)].append(np.array(value))
    np.savez("reply.npz", **reply)  # type: ignore[arg-type]


if __name__ == "__main__":
    try:
        main()
    except (RuntimeError, ValueError) as refusal:
        sys.exit(str(refusal))
