"""Random networks over a window of time give, hop by hop, what they give for each whole window."""

import random
from dataclasses import replace

import pytest

import snugfit
from snugfit.errors import UnsafePlanError
from snugfit.ir.launch import Launch
from snugfit.passes.hops.histories import History
from tests.checker.damage import body_of, refused, rewritten, with_body
from tests.hops.listening import Listener, assert_matches_each_window, interpreter_for
from tests.support.random_networks import random_sequence_network
from tests.support.tflite_builder import Network


def drawn(seed, folder, dtype="int8"):
    choose = random.Random(seed).choice
    options = {
        "hop": choose([1, 1, 2, 2, 3, 4, 5, 7, 12]),
        "optimize": choose(["speed", "speed", "ram"]),
        "cpu": choose(["portable", "cortex-m4", "cortex-m55"]),
    }
    return random_sequence_network(seed, dtype=dtype).save(folder / "m.tflite"), options


def seeds(quick, slow):
    return [*range(quick), *(pytest.param(n, marks=pytest.mark.slow) for n in range(quick, slow))]


@pytest.mark.needs_tflm
@pytest.mark.parametrize("seed", seeds(1, 24))
def test_integers_match_tflite_micro(seed, tmp_path):
    path, options = drawn(seed, tmp_path)
    listener = Listener(snugfit.compile(path, **options), tmp_path / "hop")
    assert_matches_each_window(listener, interpreter_for(path), runs=60)


@pytest.mark.parametrize("seed", seeds(0, 6))
def test_floats_match_the_whole_window_to_the_bit(seed, tmp_path):
    path, options = drawn(seed, tmp_path, "float32")
    whole = Listener(snugfit.compile(path, optimize="none"), tmp_path / "whole")
    listener = Listener(snugfit.compile(path, **options), tmp_path / "hop")
    assert_matches_each_window(listener, lambda window, _: whole.hear(window), runs=60)


@pytest.mark.slow
@pytest.mark.needs_arm
@pytest.mark.parametrize("seed", range(100, 106))
def test_on_a_core_each_call_keeps_to_the_slots_that_it_declares(seed, tmp_path):
    path, options = drawn(seed, tmp_path)
    options["cpu"] = ("cortex-m0plus", "cortex-m4", "cortex-m55")[seed % 3]
    result = snugfit.verify(path, runs=45, reference=False, **options)
    assert result.ok, result.summary()


@pytest.mark.parametrize("seed", seeds(8, 40))
def test_a_ring_one_step_too_short_is_refused(seed, tmp_path, monkeypatch):
    path, options = drawn(seed, tmp_path)
    options |= {"hop": 1 + seed % 3, "optimize": "speed"}
    launches = snugfit.plan(path, **options)._planned.layout.launches
    rings = {o.buffer.name: o.turning.ring for x in launches for o in x.operands if o.turning}
    victim = random.Random(seed).choice([name for name, ring in rings.items() if ring.slots > 1])
    make = History.of

    def shortening(like, axis, ring):
        is_victim = f"{like.name}:history" == victim
        return make(like, axis, replace(ring, slots=ring.slots - is_victim))

    monkeypatch.setattr(History, "of", shortening)
    with pytest.raises(UnsafePlanError, match=r"but its ring of \d+ does not hold that step"):
        snugfit.plan(path, **options)


@pytest.fixture(scope="module")
def layout(tmp_path_factory):
    net = Network()
    x = net.conv(net.input((1, 30, 1, 8)), 16, (3, 1), padding="VALID")
    net.mean(net.conv(x, 16, (5, 1), padding="VALID"))
    path = net.save(tmp_path_factory.mktemp("hop") / "m.tflite")
    return snugfit.plan(path, hop=1, optimize="speed")._planned.layout


def with_operands(layout, change):
    def change_launch(statement):
        if not isinstance(statement, Launch):
            return statement
        return replace(statement, operands=tuple(map(change, statement.operands)))

    return rewritten(layout, change_launch)


def test_a_ring_that_turns_too_far_is_refused(layout):
    def hasty(ring):
        return replace(ring, turn=ring.slots + 1)

    def change(operand):
        turning = operand.turning and replace(operand.turning, ring=hasty(operand.turning.ring))
        return replace(operand, turning=turning, heads=tuple(map(hasty, operand.heads)))

    refused(with_operands(layout, change), "does not hold that step")


def test_a_history_that_follows_another_ones_head_is_refused(layout):
    damaged = with_operands(layout, lambda o: replace(o, offset=0) if o.heads else o)
    refused(damaged, "its head has not been moved on as that ring needs")


def test_heads_must_move_once_before_they_are_followed(layout):
    body = list(body_of(layout))
    (at,) = (n for n, x in enumerate(body) if isinstance(x, Launch) and "heads" in x.kernel.name)
    before, move, after = body[:at], body[at], body[at + 1 :]
    refused(with_body(layout, before + after), "has not been moved on")
    refused(with_body(layout, [*before, after[0], move, *after[1:]]), "has not been moved on")
    refused(with_body(layout, [*body, move]), "does not move on once")
