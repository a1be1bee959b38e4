"""Writes a second, tiny model: the brightest 4x4 patch of a picture."""

import sys
from pathlib import Path

import tflite
from tflite_writer import Operator, Tensor, write_model


def picture(name, side):
    return Tensor(name, (1, side, side, 1), "int8", scale=1 / 255, zero_point=-128)


def pool(kind, size, source, result):
    options = {"Padding": tflite.Padding.VALID, "StrideH": size, "StrideW": size}
    options |= {"FilterHeight": size, "FilterWidth": size}
    return Operator(kind, [source], [result], "Pool2DOptions", options)


image, patches, ink = picture("image", 24), picture("patches", 6), picture("ink", 1)
operators = [pool("AVERAGE_POOL_2D", 4, image, patches), pool("MAX_POOL_2D", 6, patches, ink)]
Path(sys.argv[1]).write_bytes(write_model(operators, [image], [ink]))
