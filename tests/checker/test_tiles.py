"""Correct plans with tiles, damaged in one way each."""

from dataclasses import replace

import pytest

from snugfit.errors import UnsafePlanError
from snugfit.ir.launch import Launch, Stream
from snugfit.passes.pruning import boxes
from tests.checker.damage import body_of, refused, rewritten, ring_shortened, with_body
from tests.schedule.test_tiles import bottleneck, stack
from tests.support.internals import plan_models

IN_STRIPS = {"io": "caller", "optimize": "speed", "ram": 4000}


@pytest.fixture(scope="module")
def striped(tmp_path_factory):
    return stack().save(tmp_path_factory.mktemp("strips") / "m.tflite")


@pytest.fixture(scope="module")
def sliced(tmp_path_factory):
    path = bottleneck().save(tmp_path_factory.mktemp("slices") / "m.tflite")
    return plan_models(path, stream_input=True, ram=1600).layout


@pytest.mark.parametrize("side", ["left", "right"])
@pytest.mark.parametrize("layer", range(4))
def test_a_strip_one_column_too_narrow(striped, layer, side, monkeypatch):
    """The compiler is made to err so that all sizes agree: padding takes the column's place."""
    crop_of = boxes.crop_of

    def narrowed(operator, box):
        crop = crop_of(operator, box)
        ((batch, rows, columns, channels),), window = crop.inputs, crop.operation.horizontal
        if operator.source.index != layer or (window.pad if side == "left" else window.pad_after):
            return crop
        columns, pads = (columns[1:], (1, 0)) if side == "left" else (columns[:-1], (0, 1))
        operation = replace(crop.operation, horizontal=window.padded(*pads))
        return boxes.Crop(operation, [(batch, rows, columns, channels)])

    monkeypatch.setattr("snugfit.passes.pruning.cropping.crop_of", narrowed)
    with pytest.raises(
        UnsafePlanError, match=rf"operator {layer} .* needs column \d+, but takes padding"
    ):
        plan_models(striped, **IN_STRIPS)


def test_a_window_whose_padding_is_on_the_wrong_side(striped, monkeypatch):
    crop_of = boxes.crop_of

    def mirrored(operator, box):
        operation, inputs = crop_of(operator, box)
        window = operation.horizontal
        window = replace(window, pad=window.pad_after, pad_after=window.pad)
        return boxes.Crop(replace(operation, horizontal=window), inputs)

    monkeypatch.setattr("snugfit.passes.pruning.cropping.crop_of", mirrored)
    with pytest.raises(UnsafePlanError, match="needs padding, but takes column 0"):
        plan_models(striped, **IN_STRIPS)


def test_a_strip_that_is_copied_from_one_column_early(striped, monkeypatch):
    def early(inner, outer):
        batch, rows, columns, channels = boxes.within(inner, outer)
        shift = min(columns.start, 1)
        return batch, rows, range(columns.start - shift, columns.stop - shift), channels

    monkeypatch.setattr("snugfit.passes.pruning.cropping.within", early)
    with pytest.raises(UnsafePlanError, match=r"needs column \d+, but takes column"):
        plan_models(striped, **IN_STRIPS)


def with_last_box_narrowed(layout, size):
    def is_put(statement):
        rows = isinstance(statement, Launch) and statement.operands[-1].rows
        return rows and rows.runs

    last = list(filter(is_put, layout.launches))[-1]

    def change(statement):
        if not (is_put(statement) and statement.tile == last.tile):
            return statement
        source, target = statement.operands
        runs = replace(target.rows.runs, size=target.rows.runs.size - size)
        target = replace(target, rows=replace(target.rows, runs=runs))
        return replace(statement, operands=(source, target))

    return rewritten(layout, change)


def test_a_column_that_no_strip_writes(striped):
    layout = plan_models(striped, **IN_STRIPS).layout
    refused(with_last_box_narrowed(layout, 1), "reads byte 15 of")


def test_a_channel_that_no_slice_writes(sliced):
    refused(with_last_box_narrowed(sliced, 1), "reads byte 44 of")


def test_a_slice_that_computes_one_row_too_few(sliced):
    def shortened(stage):
        if not (stage.demand and (reach := stage.demand.reach).extent > 1):
            return stage
        demand = replace(stage.demand, reach=replace(reach, extent=reach.extent - 1))
        return replace(stage, demand=demand)

    body = [
        replace(each, stages=tuple(map(shortened, each.stages)))
        if isinstance(each, Stream)
        else each
        for each in body_of(sliced)
    ]
    refused(with_body(sliced, body), "DEPTHWISE.* reads byte")


def test_each_ring_of_a_sliced_stream_one_row_too_short(sliced):
    operands = (operand for launch in sliced.launches for operand in launch.operands)
    rings = {o.buffer for o in operands if o.rows and (o.rows.ring or 0) > 1}
    assert len(rings) > 2
    for ring in rings:
        refused(ring_shortened(sliced, ring), "reads byte|its ring has")
