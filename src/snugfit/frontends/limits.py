"""Limits on models, set well above what fits a small device. docs/formats.md lists them."""

from snugfit.errors import InputError

MAX_FILE_SIZE = 1 << 28
MAX_OPERATORS = 100_000
MAX_TENSORS = 500_000
MAX_RANK = 8
MAX_DIMENSION = 1 << 24
MAX_TENSOR_SIZE = 1 << 30  # kernels index with int32_t
MAX_CONSTANT_SIZE = 1 << 30  # summed over operators, since each gets its own layout
MAX_WINDOW = 1 << 15  # a filter's size, stride or dilation
MAX_BATCH = 1 << 10  # images in one tensor


def check_limit(what: str, value: int, limit: int) -> None:
    if value > limit:
        raise InputError(f"{what} is {value:,}, past the limit of {limit:,}")
