"""Trains a small CNN on generated shapes, in NumPy alone, and quantizes it to int8.

Writes `shapes.tflite` and `samples.bin` into the folder given. Each sample is a byte holding its
class, then its int8 pixels; the network has seen none of them.
"""

import argparse
from pathlib import Path

import numpy as np
from network import Classifier, Layer, train
from quantize import quantized_model
from shapes import CLASSES, SIDE, draw
from tflite_writer import Tensor

STEPS = 600
BATCH = 32
PIXEL = {"scale": 1 / 255, "zero_point": -128}


def untrained(random: np.random.Generator) -> Classifier:
    convolutions = [
        Layer.untrained(random, 1, 8, kernel=(3, 3)),
        Layer.untrained(random, 8, 16, kernel=(4, 4), stride=(2, 2)),
        Layer.untrained(random, 16, 24, kernel=(4, 4), stride=(2, 2)),
    ]
    return Classifier(convolutions, head=Layer.untrained(random, 24, len(CLASSES)))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    random = np.random.default_rng(0)
    classifier = untrained(random)
    train(classifier, lambda: draw(BATCH, random), STEPS)
    image = Tensor("image", (1, SIDE, SIDE, 1), "int8", **PIXEL)
    model = quantized_model(classifier, image, draw(200, random)[0])

    pictures, labels = draw(1000, random)
    verdicts = classifier.forward(pictures)[-1].argmax(-1).reshape(-1)
    print(
        f"Trained on {STEPS * BATCH} pictures; in float32, {np.mean(verdicts == labels):.1%} right"
    )
    pixels = np.round(pictures / PIXEL["scale"]).reshape(len(labels), -1) + PIXEL["zero_point"]
    np.column_stack([labels, pixels]).astype(np.int8).tofile(folder / "samples.bin")
    (folder / "shapes.tflite").write_bytes(model)


if __name__ == "__main__":
    main()
