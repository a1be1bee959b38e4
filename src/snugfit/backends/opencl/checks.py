"""What an OpenCL device requires of a layout, beyond what the checker proves of any."""

from itertools import pairwise

from snugfit.backends.opencl import textures
from snugfit.backends.opencl.dispatches import Binding
from snugfit.backends.opencl.inventory import Inventory
from snugfit.backends.opencl.launches import BoundLaunch, bound_launches
from snugfit.backends.opencl.properties import Properties
from snugfit.errors import UnsafePlanError
from snugfit.ir.layout import Layout
from snugfit.ir.program import describe
from snugfit.ir.tensor import GLOBAL_SCOPE


def check(layout: Layout, properties: Properties) -> None:
    for bound in bound_launches(layout):
        for dispatch in bound.kernel.dispatches:
            for scope, binding in zip(dispatch.variant.scopes, dispatch.bindings, strict=False):
                _check_scope(bound, binding, scope)
        for binding in bound.kernel.bindings:
            _check_scope(bound, binding, binding.scope)
            _check_address(bound, binding, layout)
            if binding.scope != GLOBAL_SCOPE:
                _check_image(bound, binding, properties)
    _check_allocations(Inventory(layout, properties))


def _check_scope(bound: BoundLaunch, binding: Binding, scope: str) -> None:
    buffer = bound.buffers[binding.operand]
    if buffer.scope != scope:
        raise UnsafePlanError(
            f"{describe(bound.launch)} is compiled to take {buffer.name!r} in scope {scope!r}, "
            f"but that is stored in {buffer.scope!r}"
        )


def _check_address(bound: BoundLaunch, binding: Binding, layout: Layout) -> None:
    base = bound.addresses[binding.operand].base
    if not (isinstance(base, str) and layout.board.pool(base).device_memory):
        name = bound.buffers[binding.operand].name
        raise UnsafePlanError(f"{describe(bound.launch)} needs {name!r} in the device's memory")


def _check_image(bound: BoundLaunch, binding: Binding, properties: Properties) -> None:
    buffer, image = bound.buffers[binding.operand], binding.image
    subject = f"{describe(bound.launch)} takes {buffer.name!r} as an image"
    if not (image and buffer.tensor and textures.fits(buffer.tensor, buffer.scope, properties)):
        raise UnsafePlanError(f"{subject} in {buffer.scope!r}, which is past the device's limits")
    needed = textures.image_of(buffer.tensor.shape, buffer.scope, properties)
    if (image.width, image.height) != (needed.width, needed.height):
        raise UnsafePlanError(
            f"{subject} of {image.width}x{image.height} pixels, "
            f"but in {buffer.scope!r} it has {needed.width}x{needed.height}"
        )
    pixels = properties.pitch_alignment if properties.images_over_buffers else 1
    unit = pixels * properties.pixel_size
    if image.pitch % unit or image.pitch < image.width * properties.pixel_size:
        raise UnsafePlanError(
            f"{subject} with a pitch of {image.pitch:,} bytes, but its rows of {image.width:,} "
            f"pixels need a multiple of {unit:,} that holds them"
        )
    if image.size > (buffer.size or 0):
        raise UnsafePlanError(f"{subject} of {image.size:,} bytes, but it has {buffer.size:,}")


def _check_allocations(inventory: Inventory) -> None:
    """Separate objects must stand for separate bytes, or the pool would understate them."""
    objects = [memory for memory in inventory.allocations if not memory.constant]
    objects.sort(key=lambda memory: (memory.pool.pool.name, memory.offset))
    for memory, following in pairwise([*objects, None]):
        assert memory is not None
        end = following.offset if following and following.pool == memory.pool else memory.pool.size
        if memory.offset + memory.size > end:
            raise UnsafePlanError(
                f"the {'image' if memory.image else 'buffer'} at "
                f"{memory.pool.pool.name!r}+{memory.offset} takes {memory.size:,} bytes, "
                f"but only {end - memory.offset:,} are its own"
            )
