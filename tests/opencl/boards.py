"""Variants of the built-in board, and the launches of a plan for one."""

from dataclasses import replace

from snugfit.backends import backend_for
from snugfit.backends.opencl.launches import bound_launches
from snugfit.board import find_board

MODELS = ("resnet_float", "vww_float", "mp_blazeface")
# Some tensors of each of those models are within it, and some are not.
SMALL_LIMIT = 100


def adreno(**properties):
    board = find_board("adreno")
    cpu, gpu = board.devices
    properties = tuple((dict(gpu.properties) | properties).items())
    return replace(board, devices=(cpu, replace(gpu, properties=properties)))


def present(**properties):
    """The board, held to the limits of this machine's OpenCL device."""
    board = adreno(**properties)
    return backend_for(board.devices[1], board).as_present(board)


def variants(plan):
    """Of each dispatch, in order."""
    kernels = (bound.kernel for bound in bound_launches(plan._planned.layout))
    return [dispatch.variant for kernel in kernels for dispatch in kernel.dispatches]
