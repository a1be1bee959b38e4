"""Operators that multiply values by weights, in any of the types that models use.

The kernels here are general and portable, and read weights where and as they lie. A layer that the
tuned kernels of `convolution` take goes to those.
"""

from dataclasses import replace

from snugfit.backends.cpu.lowering import Lowering, UnsupportedError
from snugfit.backends.cpu.recurrent.cells import lower_recurrent
from snugfit.backends.cpu.recurrent.svdf import lower_svdf
from snugfit.backends.cpu.weighted import general_convolution as windows
from snugfit.backends.cpu.weighted import general_matrix as matrices
from snugfit.backends.cpu.weighted import tuned as convolution
from snugfit.backends.cpu.weighted.accumulating import accumulating_form
from snugfit.backends.cpu.weighted.general import Terms
from snugfit.backends.cpu.weighted.general_convolution import lower_transposed_convolution
from snugfit.ir.launch import Task
from snugfit.ir.operations import Convolution, FullyConnected, MatrixProduct

__all__ = [
    "lower_convolution",
    "lower_fully_connected",
    "lower_matrix_product",
    "lower_recurrent",
    "lower_svdf",
    "lower_transposed_convolution",
]


def lower_convolution(lowering: Lowering, operation: Convolution) -> Task:
    try:
        return convolution.lower_convolution(lowering, operation)
    except UnsupportedError:
        return windows.lower_convolution(lowering, operation)


def lower_fully_connected(lowering: Lowering, operation: FullyConnected) -> Task:
    try:
        task = convolution.lower_fully_connected(lowering, operation)
    except UnsupportedError:
        return matrices.lower_fully_connected(lowering, operation)
    terms = Terms.of_layer(lowering.operator, operation.clamp)
    return replace(task, accumulating=accumulating_form(lowering, terms))


def lower_matrix_product(lowering: Lowering, operation: MatrixProduct) -> Task:
    try:
        layer = matrices.as_fully_connected(lowering.operator, operation)
        task = convolution.lower_fully_connected(
            replace(lowering, operator=layer), FullyConnected()
        )
        return replace(task, operator=lowering.operator)
    except UnsupportedError:
        return matrices.lower_matrix_product(lowering, operation)
