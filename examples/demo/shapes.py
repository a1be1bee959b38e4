"""Draws the demo's data: noisy outlines of any size and angle, with pixels from 0 to 1."""

import numpy as np

SIDE = 24
CLASSES = ("circle", "square", "triangle", "cross")  # main.c names them in the same order.


def draw(count, random):
    """Pictures of shape (count, SIDE, SIDE, 1), and the class of each."""
    labels = np.arange(count) % len(CLASSES)

    def uniform(low, high):
        return random.uniform(low, high, (count, 1, 1))

    rows, columns = np.mgrid[:SIDE, :SIDE] - (SIDE - 1) / 2
    y, x = rows - uniform(-2, 2), columns - uniform(-2, 2)
    distance, angle = np.hypot(x, y), np.arctan2(y, x) + uniform(0, 2 * np.pi)
    radius = uniform(7, 10)

    def from_nearest_spoke(spokes):
        sector = 2 * np.pi / spokes
        return angle % sector - sector / 2

    def polygon(sides):
        return distance * np.cos(from_nearest_spoke(sides)) - radius * np.cos(np.pi / sides)

    circle = distance - 0.85 * radius
    cross = np.maximum(distance * np.abs(np.sin(from_nearest_spoke(4))), distance - radius)
    from_outline = np.choose(labels[:, None, None], [circle, polygon(4), polygon(3), cross])
    ink = np.exp(-(from_outline**2)) * uniform(0.7, 1)
    pictures = np.clip(ink + random.normal(0, 0.1, ink.shape), 0, 1)
    return pictures[..., None].astype(np.float32), labels
