"""The options of `plan`, `compile` and `verify`, and their checked form."""

import math
import os
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from pathlib import Path
from typing import TypedDict, TypeVar

from snugfit import solver
from snugfit.backends.cpu.families import CPUS, cpu_named
from snugfit.board import Board, Device, Pool, read_board
from snugfit.board.model import canonical
from snugfit.errors import InputError, unknown_name
from snugfit.schedule import Technique
from snugfit.sizes import parse_size

StrPath = str | os.PathLike[str]
_Choice = TypeVar("_Choice", bound=Enum)


class Options(TypedDict, total=False):
    """Each is the command line's option of the same name; see docs/python.md."""

    name: str | None
    cpu: str | None
    board: Board | StrPath | None
    pools: Mapping[str, int | str | None]  # capacities; None is unlimited
    ram: int | str | None
    optimize: str
    io: str
    keep_inputs: Sequence[str]
    pins: Mapping[str, str]  # pools by tensor name
    stream_input: bool
    without: Sequence[str]
    algorithm: str | solver.Algorithm
    time_limit: float | None


class Goal(Enum):
    RAM = "ram"
    SPEED = "speed"
    NONE = "none"


class Io(Enum):
    POOL = "pool"
    CALLER = "caller"


@dataclass(frozen=True)
class Settings:
    name: str | None
    board: Board
    cpu: Device
    goal: Goal
    io: Io
    keep_inputs: tuple[str, ...]
    pins: Mapping[str, str]
    stream_input: bool
    techniques: frozenset[Technique]
    algorithm: str | solver.Algorithm
    time_limit: float | None


def settle(options: Options) -> Settings:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise InputError(unknown_name("option", min(unknown), Options.__annotations__))
    board = _board(options)
    goal = _choose(Goal, "--optimize", options.get("optimize", "ram"))
    without = {_choose(Technique, "--without", name) for name in _names(options.get("without", ()))}
    algorithm, time_limit = options.get("algorithm", "search"), options.get("time_limit")
    if isinstance(algorithm, str):
        solver.find_algorithm(algorithm)
    if time_limit is not None and not 0 < time_limit < math.inf:
        raise InputError(f"--time-limit must be a positive number of seconds, not {time_limit}")
    return Settings(
        options.get("name"),
        board,
        _cpu(board, options.get("cpu")),
        goal,
        _choose(Io, "--io", options.get("io", "pool")),
        _names(options.get("keep_inputs", ())),
        {tensor: board.pool(pool).name for tensor, pool in options.get("pins", {}).items()},
        options.get("stream_input", False),
        frozenset() if goal is Goal.NONE else frozenset(Technique) - without,
        algorithm,
        time_limit,
    )


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _choose(choices: type[_Choice], option: str, text: str) -> _Choice:
    for choice in choices:
        if canonical(choice.value) == canonical(text):
            return choice
    raise InputError(f"{option} is one of {', '.join(c.value for c in choices)}, not {text!r}")


def _board(options: Options) -> Board:
    given, pools, ram = options.get("board"), options.get("pools"), options.get("ram")
    if given is None:
        board = Board()
    elif pools:
        raise InputError("--pool stands in for a board file; give one or the other")
    else:
        board = given if isinstance(given, Board) else read_board(Path(given))
    if pools:
        workspace = (Pool(name, capacity=_capacity(size)) for name, size in pools.items())
        board = replace(board, workspace_pools=tuple(workspace))
    return board if ram is None else _limited(board, parse_size(ram))


def _capacity(size: int | str | None) -> int | None:
    return None if size is None or canonical(str(size)) == "unlimited" else parse_size(size)


def _limited(board: Board, ram: int) -> Board:
    """Pools fill in order, so they share out the limit in order; reserved ones come first."""
    capacities = {}
    for pool in sorted(board.workspace_pools, key=lambda pool: not pool.reserved):
        capacities[pool.name] = ram if pool.capacity is None else min(pool.capacity, ram)
        ram -= capacities[pool.name]
    pools = (replace(pool, capacity=capacities[pool.name]) for pool in board.workspace_pools)
    return replace(board, workspace_pools=tuple(pools))


def _cpu(board: Board, override: str | None) -> Device:
    """The board's first CPU. Other devices only count for which pools they reach."""
    known = {canonical(name) for name in CPUS}
    device = next((d for d in board.devices if canonical(d.kind) in known), board.devices[0])
    return Device(device.name, cpu_named(override or device.kind))
