import json

import pytest

import snugfit
from benchmarks.corpus import read_baselines
from snugfit.board import Board, Pool, PoolKind, Speed
from snugfit.errors import UnsafePlanError
from snugfit.solver import Slot
from snugfit.verification import expectation, judgement
from snugfit.verification.targets import build_and_run
from tests.support.internals import plan_models


def buffers(plan):
    return {buffer["id"]: buffer for buffer in json.loads(plan.to_json())["buffers"]}


@pytest.mark.needs_tflm
@pytest.mark.slow
def test_resnet_is_the_same_in_any_split(corpus):
    model = corpus / "models/resnet.tflite"
    expected = expectation.expect(plan_models(model, optimize="none"), runs=1)
    constants = (Pool("itcm", PoolKind.CONSTANT, 5 * 1024), Pool("flash", PoolKind.CONSTANT))
    for capacity, goal in (
        (0, "ram"),
        (5_000, "ram"),
        (12_000, "ram"),
        (5_000, "speed"),
        (12_000, "speed"),
    ):
        board = Board(
            workspace_pools=(Pool("fast", capacity=capacity), Pool("slow")),
            constant_pools=constants,
        )
        plan = snugfit.plan(model, board=board, optimize=goal)
        assert capacity / 2 <= plan.pools["fast"] <= capacity
        assert 5 * 512 <= plan.pools["itcm"] <= 5 * 1024
        result = judgement.judge(plan._planned, expected)
        assert result.ok, result.summary()


def test_the_tflm_figure_is_its_measured_head(corpus):
    for baseline in read_baselines(corpus).values():
        plan = snugfit.plan(baseline.path, optimize="none")
        assert json.loads(plan.to_json())["models"][0]["tflm_arena"] == baseline.tflm_head


def test_only_what_does_not_fit_spills(large):
    needed = snugfit.plan(large).ram
    plan = snugfit.plan(large, pools={"fast": needed * 9 // 10, "slow": None})
    assert 0 < plan.pools["slow"] <= needed // 5
    assert snugfit.plan(large, pools={"fast": needed, "slow": None}).pools["slow"] == 0


def test_a_reserved_pool_takes_only_what_is_pinned(large):
    board = Board(workspace_pools=(Pool("dma", alignment=32, reserved=True), Pool("sram")))
    placed = buffers(snugfit.plan(large, board=board, pins={"features": "DMA"}))
    assert [name for name, buffer in placed.items() if buffer["pool"] == "dma"] == ["features"]
    assert placed["features"]["size"] == 24 * 24 * 8


def test_reused_weights_get_the_fast_memory_and_the_summary_shows_its_share(large):
    fast = Pool("itcm", PoolKind.CONSTANT, 300, speed=Speed(read_bandwidth=8))
    slow = Pool("flash", PoolKind.CONSTANT, speed=Speed(read_bandwidth=2, read_latency=8))
    plan = snugfit.plan(large, board=Board(constant_pools=(fast, slow)))
    _, itcm, flash = json.loads(plan.to_json())["pools"]
    assert itcm["traffic"] / itcm["size"] > 2 * flash["traffic"] / flash["size"]
    assert plan.summary().count("% of the traffic") == 3


@pytest.mark.needs_tflm
@pytest.mark.parametrize("options", [{"keep_inputs": ["image"]}, {"io": "caller"}])
def test_an_input_survives_if_asked(small, options):
    result = snugfit.verify(small, **options)
    assert result.ok, result.summary()


def test_a_custom_algorithms_answer_is_checked(small):
    def all_at_zero(problem, pressure):
        return {buffer.id: Slot(problem.pools[0].name, 0) for buffer in problem.buffers}

    with pytest.raises(UnsafePlanError):
        snugfit.plan(small, algorithm=all_at_zero)


@pytest.mark.parametrize("algorithm", ["greedy_by_size", "greedy_by_conflicts", "hill_climb"])
def test_search_is_no_worse_than_another_algorithm(large, algorithm):
    assert snugfit.plan(large).ram <= snugfit.plan(large, algorithm=algorithm).ram


@pytest.mark.needs_tflm
@pytest.mark.slow
def test_models_in_turn_share_a_workspace_and_their_kernels(small, large):
    both, alone = snugfit.compile(small, large), snugfit.compile(large)
    assert both.plan.ram == alone.plan.ram
    kernels = [
        library.files[f"{library.plan._planned.name}_kernels.h"] for library in (both, alone)
    ]
    assert kernels[0].count("SNUGFIT_KERNEL void") == kernels[1].count("SNUGFIT_KERNEL void")
    expected = expectation.expect(plan_models(small, large, optimize="none"))
    result = judgement.judge(both.plan._planned, expected)
    assert result.ok, result.summary()


SHARED_POOL_MAIN = """
#include <string.h>
#include "small.h"
#include "large.h"

static uint8_t sram[LARGE_SRAM_WORKSPACE_POOL_SIZE] __attribute__((aligned(16)));
static int8_t image[LARGE_IMAGE_SIZE] = {90, -70, 50}, first[4], other[4], again[4];

int main(void) {
  struct small_workspace_pools small_pools = {sram};
  struct large_workspace_pools large_pools = {sram};
  struct small_inputs small_in = {image};
  struct large_inputs large_in = {image};
  struct small_outputs first_out = {first}, again_out = {again};
  struct large_outputs other_out = {other};
  return small_run(&small_in, &first_out, &small_pools) ||
         large_run(&large_in, &other_out, &large_pools) ||
         small_run(&small_in, &again_out, &small_pools) ||
         memcmp(first, again, 4) != 0 || memcmp(first, "\\0\\0\\0", 4) == 0;
}
"""


def test_libraries_compiled_apart_link_together_and_share_an_external_pool(small, large, tmp_path):
    board = Board(workspace_pools=(Pool("sram", external=True),))
    for model in (small, large):
        snugfit.compile(model, board=board, io="caller").write(tmp_path)
    (tmp_path / "main.c").write_text(SHARED_POOL_MAIN)
    outcome = build_and_run(sorted(tmp_path.glob("*.c")), tmp_path / "build")
    assert outcome.status == 0, outcome.explain()
