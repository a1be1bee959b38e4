"""Trains a small CNN on the features of generated sounds, and quantizes it to int8.

Writes `front_end.tflite` and `classifier.tflite` into the folder given.
"""

import argparse
from pathlib import Path

import front_end
import numpy as np
from front_end import CHANNELS, FEATURE, HOP
from network import Classifier, Layer, train
from numpy.random import Generator
from quantize import quantized_model
from sounds import CLASSES, Event, recording
from tflite_writer import Tensor

WINDOW = 50  # Rows of features: one second.
MARGIN = 4 * HOP  # Without padding, the layers see little of the window's ends.
RECORDINGS = 150
STEPS = 800
BATCH = 32


def untrained(random: Generator) -> Classifier:
    """Rows are time. With no padding and no stride along it, a hop adds one row to each layer and
    leaves the others as they were, so a run computes only that row."""
    convolutions = [
        Layer.untrained(random, 1, 8, kernel=(3, 4), stride=(1, 2)),
        Layer.untrained(random, 8, 12, kernel=(5, 3), stride=(1, 2)),
        Layer.untrained(random, 12, 16, kernel=(7, 5)),
    ]
    # Filters that sum to zero start out seeing changes, and not the level of the noise.
    convolutions[0].weights -= convolutions[0].weights.mean((1, 2), keepdims=True)
    head = Layer.untrained(random, 16, len(CLASSES))
    head.weights *= 8  # A sound fills few of the rows, so it barely moves their mean.
    return Classifier(convolutions, head)


def label_of(events: list[Event], start: int, end: int) -> int | None:
    """The class of the window over these samples, or None if it is a close call.

    On the device every sound slides in and out of the window. A stump of one counts as
    background, or it could pass for another sound.
    """
    for event in events:
        overlap = min(event.end, end - MARGIN) - max(event.start, start + MARGIN)
        if (share := overlap / (event.end - event.start)) > 0.4:
            return event.label if share > 0.7 else None
    return CLASSES.index("background")


def labelled_windows(recordings: int, random: Generator) -> tuple[np.ndarray, np.ndarray]:
    """Windows [count, WINDOW, CHANNELS, 1], and the class of each."""
    windows, labels = [], []
    for _ in range(recordings):
        samples, events = recording(1, random)
        # After a reset the window holds zeros, and the first noise must not pass for a sound.
        rows = np.pad(front_end.features(samples), ((WINDOW, 0), (0, 0)))
        for end in range(1, len(rows) - WINDOW, 3):
            if (label := label_of(events, (end - WINDOW) * HOP, end * HOP)) is not None:
                windows.append(rows[end : end + WINDOW, :, None])
                labels.append(label)
    return np.array(windows), np.array(labels)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    random = np.random.default_rng(0)
    windows, labels = labelled_windows(RECORDINGS, random)

    def draw(count: int = BATCH) -> tuple[np.ndarray, np.ndarray]:
        chosen = random.integers(len(labels), size=count)
        return windows[chosen], labels[chosen]

    classifier = untrained(random)
    train(classifier, draw, STEPS)
    features = Tensor("features", (1, WINDOW, CHANNELS, 1), "int8", **FEATURE)
    (folder / "front_end.tflite").write_bytes(front_end.model())
    (folder / "classifier.tflite").write_bytes(quantized_model(classifier, features, draw(500)[0]))

    new_windows, new_labels = labelled_windows(10, random)
    right = np.mean(classifier.forward(new_windows)[-1].argmax(-1).reshape(-1) == new_labels)
    print(f"Trained on {STEPS * BATCH} windows; in float32, {right:.1%} of new ones right")


if __name__ == "__main__":
    main()
