"""Draws road signs on noisy backgrounds, as a camera gives them: 32x32 pixels of three bytes."""

import numpy as np

SIDE = 32
CLASSES = ("red ring", "red disc", "blue disc", "blue square")


def draw(count, random):
    """Frames of shape (count, SIDE, SIDE, 3), and the class of each."""
    labels = np.arange(count) % len(CLASSES)

    def uniform(low, high):
        return random.uniform(low, high, (count, 1, 1))

    rows, columns = np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2
    y, x, radius = rows - uniform(-4, 4), columns - uniform(-4, 4), uniform(7, 11)
    disc = np.hypot(x, y) < radius
    ring = disc & (np.hypot(x, y) > 0.6 * radius)
    square = np.maximum(np.abs(x), np.abs(y)) < 0.85 * radius
    painted = np.choose(labels[:, None, None], [ring, disc, disc, square])
    paint = np.where(labels[:, None, None, None] < 2, [220, 30, 30], [30, 60, 220])
    scene = np.where(painted[..., None], paint, random.uniform(60, 180, (count, 1, 1, 3)))
    return np.clip(scene + random.normal(0, 15, scene.shape), 0, 255).astype(np.uint8), labels


def as_planes(frames):
    """What the model takes: NCHW, with values from 0 to 1."""
    return np.ascontiguousarray(frames.transpose(0, 3, 1, 2), np.float32) / 255
