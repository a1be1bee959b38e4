"""Finds the addresses that a U55's or U65's command stream touches.

Commands set registers, and a few start an operation that works from whatever the registers hold.
"""

import struct
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from enum import IntEnum

from snugfit.errors import InputError

_WIDE = 0x4000  # in a command's code: a second word follows


class CommandCode(IntEnum):
    """Arm's codes. Those of the three feature maps are in `FEATURE_MAPS`."""

    STOP = 0x000
    IRQ = 0x001
    CONV = 0x002
    DEPTHWISE = 0x003
    POOL = 0x005
    ELEMENTWISE = 0x006
    DMA_START = 0x010
    DMA_WAIT = 0x011
    KERNEL_WAIT = 0x012
    PMU_MASK = 0x013
    IFM_PAD_TOP = 0x100
    IFM_PAD_LEFT = 0x101
    IFM_PAD_RIGHT = 0x102
    IFM_PAD_BOTTOM = 0x103
    IFM_DEPTH_M1 = 0x104
    IFM_UPSCALE = 0x107
    OFM_WIDTH_M1 = 0x111
    OFM_HEIGHT_M1 = 0x112
    OFM_DEPTH_M1 = 0x113
    KERNEL_WIDTH_M1 = 0x120
    KERNEL_HEIGHT_M1 = 0x121
    KERNEL_STRIDE = 0x122
    PARALLEL_MODE = 0x123
    WEIGHT_REGION = 0x128
    SCALE_REGION = 0x129
    DMA0_SRC_REGION = 0x130
    DMA0_DST_REGION = 0x131
    IFM2_BROADCAST = 0x180
    WEIGHT_BASE = _WIDE | 0x20
    WEIGHT_LENGTH = _WIDE | 0x21
    SCALE_BASE = _WIDE | 0x22
    SCALE_LENGTH = _WIDE | 0x23
    DMA0_SRC = _WIDE | 0x30
    DMA0_DST = _WIDE | 0x31
    DMA0_LEN = _WIDE | 0x32
    WEIGHT1_BASE = _WIDE | 0x90
    WEIGHT1_LENGTH = _WIDE | 0x91
    SCALE1_BASE = _WIDE | 0x92
    SCALE1_LENGTH = _WIDE | 0x93


@dataclass(frozen=True)
class FeatureMap:
    """The registers that describe an image, which lies in up to four tiles."""

    region: int
    precision: int
    size_shift: int  # of the two bits in `precision` that give an element's size
    tiling: int  # the first of: the left tiles' width, then the two upper tiles' heights
    bases: int  # the first of the four tiles'
    strides: int  # the first of: between columns, rows, and bricks of channels


FEATURE_MAPS = {
    "IFM": FeatureMap(0x10F, 0x105, 2, 0x10A, _WIDE | 0x00, _WIDE | 0x04),
    "OFM": FeatureMap(0x11F, 0x114, 1, 0x11A, _WIDE | 0x10, _WIDE | 0x14),
    "IFM2": FeatureMap(0x18F, 0x185, 2, 0x18A, _WIDE | 0x80, _WIDE | 0x84),
}
_FIRST_REGISTER = 0x100
_IDLE = (CommandCode.IRQ, CommandCode.DMA_WAIT, CommandCode.KERNEL_WAIT, CommandCode.PMU_MASK)
_REDUCE_SUM = 2  # a pooling mode
_UNARY = (5, 6, 7)  # elementwise modes: leaky ReLU, absolute value, leading zeros
_MIXED = 1 << 7  # in IFM2_BROADCAST, whose three low bits repeat rows, columns and channels
_BRICKS = 1 << 6  # in a precision: channels lie in bricks
_BRICK = 16
_ON_CHIP, _STRIDED = 1 << 8, 3 << 9  # in a DMA's region


@dataclass(frozen=True)
class Touch:
    """Bytes [start, end) of a region, from the first that an operation touches to the last."""

    region: int
    start: int
    end: int
    writes: bool
    command: int  # its offset in the stream
    # Of an image: the counts and strides of its rows, columns, runs of channels, and their bytes.
    steps: tuple[tuple[int, int], ...] = field(default=(), compare=False)
    padding: int = field(default=0, compare=False)  # bytes of each last run that hold no value


def touches(stream: bytes) -> Iterator[Touch]:
    """In order. Raises `InputError` for a command whose addresses cannot be known."""
    registers = _Registers()
    words = enumerate(word for (word,) in struct.iter_unpack("<I", stream))
    for number, word in words:
        code, parameter = word & 0xFFFF, word >> 16
        if code == CommandCode.STOP:
            return
        if code & _WIDE:
            registers[code] = parameter << 32 | next(words, (0, 0))[1]
        elif code >= _FIRST_REGISTER:
            registers[code] = parameter
        elif code not in _IDLE:
            registers.command = 4 * number
            yield from registers.operation(code, parameter)
    raise InputError("its commands never stop")


class _Registers(defaultdict[int, int]):
    """The driver resets the NPU before a run, so all start as zero."""

    def __init__(self) -> None:
        super().__init__(int)
        self.command = 0

    def operation(self, code: int, mode: int) -> Iterator[Touch]:
        if code == CommandCode.DMA_START:
            yield from self._transfer()
            return
        sizes = (CommandCode.OFM_HEIGHT_M1, CommandCode.OFM_WIDTH_M1, CommandCode.OFM_DEPTH_M1)
        shape = height, width, depth = [self[size] + 1 for size in sizes]
        if code == CommandCode.ELEMENTWISE:
            yield from self._image("IFM", *shape)
            repeats = self[CommandCode.IFM2_BROADCAST]
            if mode not in _UNARY and not repeats & _MIXED:
                second = (1 if repeats >> axis & 1 else size for axis, size in enumerate(shape))
                yield from self._image("IFM2", *second)
        elif code in (CommandCode.CONV, CommandCode.DEPTHWISE, CommandCode.POOL):
            if code == CommandCode.CONV or (code, mode) == (CommandCode.POOL, _REDUCE_SUM):
                depth = self[CommandCode.IFM_DEPTH_M1] + 1
            yield from self._image("IFM", *self._covered(height, width), depth)
            if code != CommandCode.POOL:
                yield from self._weights()
        else:
            raise InputError(f"its command at byte {self.command} has an unknown code, {code:#x}")
        yield from self._image("OFM", *shape)

    def _covered(self, height: int, width: int) -> tuple[int, int]:
        """The input's rows and columns under the kernel. No register holds them."""
        bits = self[CommandCode.KERNEL_STRIDE]
        row_stride = 1 + (bits >> 1 & 1) + 2 * (bits >> 9 & 7)
        column_stride = 1 + (bits & 1) + 2 * (bits >> 6 & 7)
        rows = (height - 1) * row_stride + self[CommandCode.KERNEL_HEIGHT_M1] + 1
        rows -= self[CommandCode.IFM_PAD_TOP] + self[CommandCode.IFM_PAD_BOTTOM]
        columns = (width - 1) * column_stride + self[CommandCode.KERNEL_WIDTH_M1] + 1
        columns -= self[CommandCode.IFM_PAD_LEFT] + self[CommandCode.IFM_PAD_RIGHT]
        upscale = 2 if self[CommandCode.IFM_UPSCALE] else 1
        return -(-rows // upscale), -(-columns // upscale)

    def _image(self, name: str, height: int, width: int, depth: int) -> Iterator[Touch]:
        image = FEATURE_MAPS[name]
        element = 1 << (self[image.precision] >> image.size_shift & 3)
        column, row, brick = (_signed(self[image.strides + axis]) for axis in range(3))
        run, runs = depth * element, 1
        if self[image.precision] & _BRICKS:
            run, runs = _BRICK * element, -(-depth // _BRICK)
            column = run

        left = min(self[image.tiling] + 1, width)
        for side, columns in enumerate((left, width - left)):
            upper = min(self[image.tiling + 1 + side] + 1, height)
            for level, rows in enumerate((upper, height - upper)):
                if rows > 0 and columns > 0:
                    base = self[image.bases + 2 * level + side]
                    reaches = ((rows - 1) * row, (columns - 1) * column, (runs - 1) * brick)
                    start = base + sum(min(reach, 0) for reach in reaches)
                    end = base + sum(max(reach, 0) for reach in reaches) + run
                    steps = (rows, row), (columns, column), (runs, brick), (run, 1)
                    touch = Touch(self[image.region], start, end, name == "OFM", self.command)
                    yield replace(touch, steps=steps, padding=run * runs - depth * element)

    def _weights(self) -> Iterator[Touch]:
        streams = [
            (CommandCode.WEIGHT_REGION, CommandCode.WEIGHT_BASE, CommandCode.WEIGHT_LENGTH),
            (CommandCode.SCALE_REGION, CommandCode.SCALE_BASE, CommandCode.SCALE_LENGTH),
        ]
        if self[CommandCode.PARALLEL_MODE]:  # a second core has its own
            streams += [
                (CommandCode.WEIGHT_REGION, CommandCode.WEIGHT1_BASE, CommandCode.WEIGHT1_LENGTH),
                (CommandCode.SCALE_REGION, CommandCode.SCALE1_BASE, CommandCode.SCALE1_LENGTH),
            ]
        for region, base, length in streams:
            if self[length]:
                yield Touch(
                    self[region], self[base], self[base] + self[length], False, self.command
                )

    def _transfer(self) -> Iterator[Touch]:
        for region, address, writes in (
            (CommandCode.DMA0_SRC_REGION, CommandCode.DMA0_SRC, False),
            (CommandCode.DMA0_DST_REGION, CommandCode.DMA0_DST, True),
        ):
            if self[region] & _STRIDED:
                raise InputError(f"its command at byte {self.command} is a strided DMA")
            if not self[region] & _ON_CHIP:
                end = self[address] + self[CommandCode.DMA0_LEN]
                yield Touch(self[region], self[address], end, writes, self.command)


def _signed(stride: int) -> int:
    """A reversed image has negative strides."""
    return (stride + (1 << 31)) % (1 << 32) - (1 << 31)
