"""What turns a detector's raw predictions into a short list of boxes."""

from dataclasses import dataclass

from snugfit.ir.operations.base import Operation, Tensors, require
from snugfit.ir.tensor import DType


@dataclass(frozen=True)
class DetectBoxes(Operation):
    """Takes boxes by falling score, but none that overlaps an earlier one too much.

    Inputs, with a row for each anchor: a box's offsets from it, as centre y and x and the
    logarithms of height and width, each times its divisor; the scores, of which the last `classes`
    count; and the anchor's own centre and size. Each may be quantized.

    Outputs, all float32: the boxes as top, left, bottom and right; their classes; their scores;
    and how many there are. They may be longer than is needed, and what is left over is zero.

    Of equal scores, the earlier anchor's wins, or `per_class`, first the earlier class's.
    """

    classes: int
    most: int
    least_score: float
    most_overlap: float  # the intersection over the union
    divisors: tuple[float, ...]
    # If set, a box suppresses only those of its own class, which gets at most so many.
    per_class: int | None = None
    # Otherwise an anchor competes with its best score, and is then listed under its best classes.
    listings: int = 1

    def check(self, inputs: Tensors, outputs: Tensors) -> None:
        require(len(inputs) == 3, f"has {len(inputs)} inputs, not 3")
        require(len(outputs) == 4, f"has {len(outputs)} outputs, not 4")
        offsets, scores, anchors = inputs
        require(anchors.shape[1:] == (4,), f"needs rows of 4 as anchors, not {anchors.describe()}")
        for tensor, widths, role in (
            (offsets, range(4, offsets.count + 1), "4 numbers"),
            (scores, (self.classes, self.classes + 1), f"{self.classes} scores"),
        ):
            fits = tensor.shape[:-1] == (1, anchors.shape[0]) and tensor.shape[-1] in widths
            require(fits, f"needs {role} for each of {anchors.describe()}, not {tensor.describe()}")
        slots = self.most * self.listings
        for output, count in zip(outputs, (4 * slots, slots, slots, 1), strict=True):
            fits = output.dtype is DType.FLOAT32 and output.count >= count
            require(fits, f"gives {count} floats, but its output is {output.describe()}")
