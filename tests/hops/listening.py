"""Feeds a stream to a compiled library, as firmware would, and to TFLite Micro window by window."""

import ctypes
import json
import subprocess

import numpy as np

from tests.support.firmware import COMPILERS, STRICT


class Listener:
    """A library with one input, built for the host at -O2."""

    def __init__(self, library, folder):
        library.write(folder)
        (model,) = json.loads(library.files["plan.json"])["models"]
        (self.port,), self._outputs, name = model["inputs"], model["outputs"], model["name"]
        build = [*COMPILERS["c"], *STRICT, "-O2", "-shared", "-fPIC", "-Wl,--no-undefined"]
        subprocess.run([*build, *folder.glob("*.c"), "-lm", "-o", folder / "m.so"], check=True)
        code = ctypes.CDLL(str(folder / "m.so"))
        self.reset, self._run = code[f"{name}_reset"], code[f"{name}_run"]
        self._addresses = []
        for side, count in (("inputs", 1), ("outputs", len(self._outputs))):
            mapper = code[f"{name}_map_{side}"]
            fields = [("at", ctypes.c_void_p * count)]
            mapper.restype = type(side, (ctypes.Structure,), {"_fields_": fields})
            self._addresses += mapper().at

    def hear(self, steps):
        """The outputs, or None if the run returns an error."""
        assert steps.nbytes == self.port["size"]
        ctypes.memmove(self._addresses[0], steps.tobytes(), steps.nbytes)
        if self._run() != 0:
            return None
        return [
            np.frombuffer(ctypes.string_at(address, port["size"]), port["dtype"])
            for address, port in zip(self._addresses[1:], self._outputs, strict=True)
        ]


def interpreter_for(path):
    """A function from an input to the flat outputs. It keeps the model's state between calls."""
    from tflite_micro.python.tflite_micro.runtime import Interpreter

    interpreter = Interpreter.from_file(str(path), arena_size=4 << 20)

    def run(array, outputs=1):
        interpreter.set_input(array, 0)
        interpreter.invoke()
        return [np.array(interpreter.get_output(index)).ravel() for index in range(outputs)]

    return run


def stream_for(port, runs, seed):
    """For each run, the new steps and the window that ends with them."""
    random, dtype, axis = np.random.default_rng(seed), np.dtype(port["dtype"]), port["time_axis"]
    window = np.full(port["window"], port.get("zero_point", 0), dtype)
    for _ in range(runs):
        low, high = (-1, 1) if dtype.kind == "f" else (np.iinfo(dtype).min, np.iinfo(dtype).max)
        steps = random.uniform(low, high, port["shape"]).astype(dtype)
        newest = range(-window.shape[axis], 0)
        window = np.concatenate([window, steps], axis).take(newest, axis)
        yield steps, window


def assert_matches_each_window(listener, whole_window, runs):
    """From start-up, and again after a reset."""
    for seed in (0, 1):
        for run, (steps, window) in enumerate(stream_for(listener.port, runs, seed)):
            actual = listener.hear(steps)
            for ours, theirs in zip(actual, whole_window(window, len(actual)), strict=True):
                np.testing.assert_array_equal(ours, theirs, f"on run {run} of series {seed}")
        listener.reset()
