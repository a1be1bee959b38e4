"""Makes up an accelerometer's readings: windows of 64 steps on three axes, in g."""

import numpy as np

STEPS, AXES = 64, 3
CLASSES = ("rest", "shake", "circle", "tap")


def record(count, random):
    """Windows of shape (count, STEPS, AXES), and the class of each."""
    labels = np.arange(count) % len(CLASSES)

    def uniform(low, high):
        return random.uniform(low, high, (count, 1, 1))

    step = np.arange(STEPS)[:, None]
    angle = uniform(0.2, 0.6) * step + uniform(0, 2 * np.pi)
    shake = np.sin(angle) * [1, 0, 0]
    circle = shake + np.cos(angle) * [0, 1, 0]
    tap = 2 * np.exp(-np.abs(step - uniform(8, STEPS - 8)) / 2) * [0, 0, 1]
    motion = np.choose(labels[:, None, None], [0 * shake, shake, circle, tap]) * uniform(0.3, 1)
    gravity = np.array([0, 0, 1])
    return (motion + gravity + random.normal(0, 0.15, motion.shape)).astype(np.float32), labels
