import json
import re

import pytest

import snugfit
from snugfit import solver
from snugfit.report.memory_map.chart import chart_of
from snugfit.report.memory_map.timeline import slowest_layers
from tests.support.tflite_builder import Network


def spills(document):
    return {each.id: each.spilled_from for each in chart_of(document).buffers if each.spilled_from}


def packed(pools, buffers, **more):
    problem = solver.Problem(pools, buffers, **more)
    return solver.placement_document(problem, solver.solve(problem))


def test_a_buffer_spills_only_from_a_pool_that_it_would_prefer():
    always = {"lifetime": (solver.Interval(0, 1),), "traffic": 1}
    buffers = (
        solver.Buffer("small", 8, **always),
        solver.Buffer("large", 100, **always),
        solver.Buffer("bound", 8, pools=("slow",), **always),
        solver.Buffer("tied", 4, **always),
    )
    ties = (solver.Tie("tied", "bound", 0),)
    in_order = solver.Pool("fast", 64), solver.Pool("slow")
    by_cost = solver.Pool("slow", cost=9), solver.Pool("fast", 64, cost=1)
    for pools in (in_order, by_cost):
        assert spills(packed(pools, buffers, ties=ties)) == {"large": "fast"}


def test_inputs_and_outputs_do_not_spill_from_a_pool_that_cannot_hold_them(model):
    def plan(**options):
        return snugfit.plan(model, board="stm32h743", optimize="none", **options)

    roomy = plan()
    assert roomy.pools["ram_d1"] > 0
    assert spills(json.loads(roomy.to_json())) == {}
    assert "spilled from" not in roomy.to_svg()
    tight = plan(pools={"dtcmram": "1K"})
    found = spills(json.loads(tight.to_json()))
    assert found["features"] == "dtcmram"
    assert "result" not in found
    assert tight.to_svg().count('class="spilled"') == len(found) + 1  # and one in the legend


def test_an_input_in_the_middle_of_its_output_is_no_view():
    buffers = [
        {"id": name, "pool": "ram", "offset": offset, "size": size, "scope": "global"}
        | {"lifetime": [{"start": start, "end": start + 2}]}
        for name, offset, size, start in (("input", 40, 20, 0), ("output", 0, 100, 1))
    ]
    pool = {"name": "ram", "kind": "workspace", "size": 100, "capacity": None, "lower_bound": 100}
    overlap = {"lower": "output", "upper": "input", "distance": 40}
    (panel,) = chart_of({"pools": [pool], "buffers": buffers, "overlaps": [overlap]}).panels
    assert [(link.kind, link.first, link.second) for link in panel.links] == [("overlap", 0, 1)]
    assert not any(shape.nested for shape in panel.shapes)


def test_a_layer_is_listed_once_for_all_its_tiles_and_by_its_model():
    def step(function, index, cycles):
        operator = {"type": "ADD", "name": "sum", "index": index}
        return {"function": function, "operator": operator, "estimated_cycles": cycles}

    tiles = [step("a", 0, 4), step("a", 1, 6), step("a", 0, 4), step("a", 2, 0)]
    assert slowest_layers(tiles) == [("ADD #0", 8), ("ADD #1", 6)]
    assert slowest_layers([*tiles, step("b", 0, 7)])[:2] == [("a: ADD #0", 8), ("b: ADD #0", 7)]


@pytest.fixture(scope="module")
def hopping(tmp_path_factory):
    net = Network(0)
    x = net.input((1, 20, 1, 8))
    for number in range(3):
        x = net.conv(x, 16, (5, 1), padding="VALID", name=f"a/long/name/of/layer/{number}")
    return snugfit.plan(net.save(tmp_path_factory.mktemp("hop") / "window.tflite"), hop=1)


def test_the_page_and_the_summary_charge_tflm_the_same_state(hopping):
    figure = re.search(r"planner</dt><dd><b>(.*?)</b>", hopping.to_html())[1]
    assert re.search(rf"TFLM's planner +{figure} bytes", hopping.summary())


def test_tests_and_called_functions_are_among_a_buffers_users(hopping):
    chart = chart_of(json.loads(hopping.to_json()))
    (band,) = next(lane.bands for lane in chart.lanes if lane.name == "run")
    history = next(each for each in chart.buffers if each.label == "CONV_2D #0 history")
    assert history.steps[0] < band.end <= history.steps[-1]
    assert chart.steps[0].title == "test"
    assert [each.kind for each in chart.buffers if 0 in each.steps] == ["state"]


def test_a_hop_names_its_histories_and_marks_the_steps_of_the_first_run(hopping):
    document = json.loads(hopping.to_json())
    chart = chart_of(document)
    assert "CONV_2D #0 history" in [buffer.label for buffer in chart.buffers]
    (band,) = next(lane.bands for lane in chart.lanes if lane.name == "run")
    for steps in (chart.steps[band.start : band.end], chart.steps[band.end :]):
        assert "CONV_2D #0" in [step.title for step in steps]
    assert not any(step.time for step in chart.steps[: band.end])
