"""Gives textures with disjoint lifetimes one image object, where images cannot lie over buffers.

Each texture takes the top left corner of its object, which is as wide as the widest of them and as
high as the highest. The object gets a range of the pool to itself, with all of its textures at the
start, so the checker proves the sharing as it does any other.
"""

from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass

from snugfit.backends.opencl import textures
from snugfit.backends.opencl.properties import Properties
from snugfit.backends.opencl.textures import Image
from snugfit.ir.buffer import Allotment, Buffer, BufferKind

# No one order of taking the textures is best for all networks. Taking the largest first suits
# uneven ones, and going by time needs the fewest objects for those that are alike. Ties go by time.
_ORDERS: tuple[Callable[[Image], int], ...] = (
    lambda image: -image.size,
    lambda image: -image.size.bit_length(),
    lambda image: -image.width,
    lambda image: -image.height,
    lambda image: 0,
)


@dataclass(frozen=True)
class _Object:
    image: Image
    buffers: tuple[Buffer, ...]
    steps: int  # a bit for each at which it is taken

    def joined(self, other: "_Object") -> "_Object":
        image = enclosing([self.image, other.image])
        return _Object(image, self.buffers + other.buffers, self.steps | other.steps)


def enclosing(images: Sequence[Image]) -> Image:
    return Image(
        max(image.width for image in images),
        max(image.height for image in images),
        max(image.pitch for image in images),
    )


def image_objects(
    lifetimes: Mapping[Buffer, Sequence[range]], properties: Properties
) -> list[Allotment]:
    alone = [
        _Object(textures.image_of(buffer.tensor.shape, buffer.scope, properties), (buffer,), steps)
        for buffer, lifetime in lifetimes.items()
        if buffer.scope in textures.SCOPES
        and buffer.tensor
        and buffer.kind is not BufferKind.CONSTANT
        if (steps := _bits(lifetime))
    ]
    alone.sort(key=lambda each: each.steps & -each.steps)  # by the first step
    tries = (_merged(sorted(alone, key=lambda each: order(each.image))) for order in _ORDERS)
    best = min(tries, key=lambda objects: sum(each.image.size for each in objects))
    return [Allotment(each.buffers, each.image.size) for each in best]


def _bits(lifetime: Iterable[range]) -> int:
    bits = 0
    for span in lifetime:
        bits |= (1 << span.stop) - (1 << span.start)
    return bits


def _merged(singles: Iterable[_Object]) -> list[_Object]:
    """Each joins the free object that it enlarges least, unless one of its own is cheaper."""
    objects: list[_Object] = []
    for single in singles:
        growths = {
            index: enclosing([other.image, single.image]).size - other.image.size
            for index, other in enumerate(objects)
            if not other.steps & single.steps
        }
        # Of equals the last, which is the smallest.
        index = min(reversed(growths), key=growths.__getitem__, default=None)
        if index is None or growths[index] > single.image.size:
            objects.append(single)
        else:
            objects[index] = objects[index].joined(single)
    return objects
