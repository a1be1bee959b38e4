"""Turns the demo's model into what a TFLite Micro project has: `model_data.cc`, and no .tflite.

It also writes pictures to `pictures.bin`, and TFLite Micro's scores for them to `tflm.txt`.
"""

from pathlib import Path

import numpy as np
from tflite_micro.python.tflite_micro.runtime import Interpreter

file = Path("shapes.tflite")
model = file.read_bytes()
file.unlink()

lines = "".join(
    "  " + " ".join(f"{byte:#04x}," for byte in model[start : start + 12]) + "\n"
    for start in range(0, len(model), 12)
)
Path("model_data.cc").write_text(
    f"alignas(16) extern const unsigned char g_model[] = {{\n{lines}}};\n"
    f"extern const unsigned int g_model_len = {len(model)};\n"
)

samples = np.fromfile("samples.bin", np.int8).reshape(-1, 1 + 24 * 24)
pictures = samples[:200, 1:]  # without the class
pictures.tofile("pictures.bin")

interpreter = Interpreter.from_bytes(model)
scores = []
for picture in pictures:
    interpreter.set_input(picture.reshape(1, 24, 24, 1), 0)
    interpreter.invoke()
    scores.append(interpreter.get_output(0)[0])
np.savetxt("tflm.txt", scores, "%d")
