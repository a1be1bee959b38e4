"""Values for a model's inputs: the user's, or random ones."""

import math
import os
import zipfile
import zlib
from collections.abc import Mapping, Sequence
from dataclasses import replace

import numpy as np
from numpy.typing import ArrayLike

from snugfit.errors import InputError, unknown_name
from snugfit.ir.rescaling import scale_of
from snugfit.ir.tensor import Array, DType, Tensor
from snugfit.planned import ChangedPort, PlannedModel
from snugfit.verification.domains import ValueRange, input_domains
from snugfit.verification.ports import in_file_form
from snugfit.verification.streams import Feed

MOST_BYTES_GIVEN = 1 << 30

Given = Mapping[str, ArrayLike] | str | os.PathLike[str]  # arrays by input name, or an .npz file
Inputs = tuple[tuple[Array, ...], ...]  # for each run, an array for each input


def given_frames(
    given: Given,
    tensors: Sequence[Tensor],
    changes: Sequence[ChangedPort] = (),
    feeds: Mapping[str, Feed] = {},
    labels: Mapping[str, str] = {},
) -> dict[Tensor, Array]:
    """The user's arrays, each with a first axis of frames.

    For an input that is in `changes`, an array may also be as the library takes it. For one in
    `feeds`, a frame is a hop, and the array may also be the whole stream. Messages use `labels`.
    """
    arrays = given if isinstance(given, Mapping) else read_arrays(given)
    by_name = {tensor.name: tensor for tensor in tensors}
    # So NumPy names the arrays that it saves without names.
    known = {f"arr_{position}": tensor for position, tensor in enumerate(tensors)} | by_name
    if unknown := [name for name in arrays if name not in known]:
        raise InputError(unknown_name("input", unknown[0], by_name))
    changed = {change.port.name: change for change in changes}

    def frames(array: Array, tensor: Tensor) -> Array:
        change = changed.get(tensor.name)
        if feed := feeds.get(tensor.name):
            tensor, change = feed.shortened(tensor), change and feed.change(change)
            array = feed.cut(array, change.port if change else tensor)
        labelled = replace(tensor, name=labels.get(tensor.name, tensor.name))
        return _file_frames(array, labelled, change)

    return {known[name]: frames(np.asarray(array), known[name]) for name, array in arrays.items()}


def make_inputs(
    model: PlannedModel,
    runs: int,
    given: Mapping[Tensor, Array],
    random: np.random.Generator,
    feeds: Mapping[str, Feed] = {},
) -> Inputs:
    """Given frames repeat if there are too few."""
    domains = dict(zip(model.graph.inputs, input_domains(model.graph), strict=True))

    def value(tensor: Tensor, run: int) -> Array:
        if tensor in given:
            return given[tensor][run % len(given[tensor]), ...]
        drawn = feeds[tensor.name].shortened(tensor) if tensor.name in feeds else tensor
        domain = domains[tensor]
        return _away_from_zero(_random(drawn, domain, random), tensor, domain)

    frames = [[value(tensor, run) for tensor in model.inputs] for run in range(runs)]
    for position, tensor in enumerate(model.inputs):
        if feed := feeds.get(tensor.name):
            windows = feed.windows(tensor, [arrays[position] for arrays in frames])
            for arrays, window in zip(frames, windows, strict=True):
                arrays[position] = window
    return tuple(map(tuple, frames))


def _random(tensor: Tensor, domain: ValueRange, random: np.random.Generator) -> Array:
    dtype = tensor.dtype.numpy
    if tensor.dtype is DType.BOOL:
        return np.asarray(random.integers(0, 2, tensor.shape), dtype)
    if np.issubdtype(dtype, np.integer):
        limits, scale = np.iinfo(dtype), scale_of(tensor) or 1
        low, high = (
            math.ceil(min(max(bound / scale + tensor.zero, limits.min), limits.max))
            for bound in (domain.low, domain.high)
        )
        return np.asarray(random.integers(low, high, tensor.shape, dtype, endpoint=True))
    if domain.whole:
        low, high = math.ceil(domain.low), int(domain.high)
        return np.asarray(random.integers(low, high, tensor.shape, endpoint=True), dtype)
    return np.asarray(random.uniform(max(domain.low, -1), 1, tensor.shape), dtype)


def _away_from_zero(values: Array, tensor: Tensor, domain: ValueRange) -> Array:
    """Values in the domain's gap move to its edge: the upper one, if the type holds that."""
    if tensor.dtype is DType.BOOL:
        return np.asarray(values | (domain.gap > 0))
    edge = gap = domain.gap / (scale_of(tensor) or 1)
    if np.issubdtype(values.dtype, np.integer):
        limits, gap = np.iinfo(values.dtype), math.ceil(gap)
        edge = tensor.zero + gap
        edge = edge if edge <= limits.max else max(tensor.zero - gap, limits.min)
    inside = np.abs(values.astype(complex) - tensor.zero) < gap
    return np.where(inside, values.dtype.type(edge), values)


def read_arrays(path: str | os.PathLike[str]) -> dict[str, Array]:
    name = repr(os.fspath(path))
    try:
        with zipfile.ZipFile(path) as archive:
            size = sum(member.file_size for member in archive.infolist())
        if size > MOST_BYTES_GIVEN:
            raise InputError(f"{name} holds {size:,} bytes; the limit is {MOST_BYTES_GIVEN:,}")
        with np.load(path) as arrays:
            return dict(arrays)
    except OSError as error:
        raise InputError(f"cannot read {name}: {error.strerror}") from None
    except (zipfile.BadZipFile, zlib.error, ValueError, EOFError, MemoryError) as error:
        raise InputError(
            f"{name} is not an .npz file of numbers ({error}); write it with numpy.savez"
        ) from None


def _file_frames(array: Array, tensor: Tensor, change: ChangedPort | None) -> Array:
    """Integers are taken as quantized. Where both shapes fit, the library's counts."""
    if change is None:
        return _frames(array, tensor)
    turned = change.channels_last and (_fits(array, change.port) or not _fits(array, tensor))
    typed = change.port if array.dtype.kind in "iu" else tensor
    given = replace(typed, name=tensor.name, shape=change.port.shape if turned else tensor.shape)
    change = ChangedPort(tensor, given, channels_last=turned)
    return np.stack([in_file_form(change, frame) for frame in _frames(array, given)])


def _fits(array: Array, tensor: Tensor) -> bool:
    """A batch of one may be left out."""
    shapes = {tensor.shape, tensor.shape[1:] if tensor.shape[:1] == (1,) else tensor.shape}
    return bool(array.size and shapes & {array.shape, array.shape[1:]})


def _frames(array: Array, tensor: Tensor) -> Array:
    if not _fits(array, tensor):
        raise InputError(
            f"input {tensor.describe()} is given an array of shape {list(array.shape)}; "
            "give one of its shape, or several along an extra first axis"
        )
    dtype = tensor.dtype.numpy
    if array.dtype.kind in "biuf" or array.dtype == dtype:
        with np.errstate(all="ignore"):
            converted = array.astype(dtype)
        if np.issubdtype(dtype, np.inexact) or np.array_equal(converted, array):
            return converted.reshape(-1, *tensor.shape)
    raise InputError(
        f"input {tensor.describe()} cannot hold the {array.dtype} values given for it; "
        "give them as they are stored, so quantized if the input is"
    )
