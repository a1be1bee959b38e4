"""The options of `plan`, `compile` and `verify`, and their checked form."""

import math
import os
import re
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, replace
from enum import Enum
from functools import cached_property
from numbers import Integral
from typing import TypedDict, TypeVar

from snugfit import solver
from snugfit.backends import Backend, backend_for
from snugfit.board import Board, Device, Pool, find_board
from snugfit.board.model import canonical
from snugfit.codegen.packages import Package, package_named
from snugfit.cores import core_named, find_core
from snugfit.costs import CostModel
from snugfit.devices.board_devices import BoardDevices
from snugfit.devices.patterns import DevicePattern
from snugfit.errors import InputError, unknown_name
from snugfit.frontends import Request
from snugfit.frontends.limits import MAX_TENSOR_SIZE, check_limit
from snugfit.ir.tensor import Shape
from snugfit.ir.virtual_device import VirtualDevice
from snugfit.schedule import Technique
from snugfit.sizes import parse_size

StrPath = str | os.PathLike[str]
_Choice = TypeVar("_Choice", bound=Enum)

# In plain .bss. It is added where a board's own pools cannot hold state, or may start as junk.
STATE_POOL = Pool("snugfit_state", reserved=True)


class Options(TypedDict, total=False):
    """Each is the command line's option of the same name; see docs/python.md."""

    name: str | None
    package: str | None
    cpu: str | None
    board: Board | StrPath | None
    pools: Mapping[str, int | str | None]  # capacities; None is unlimited
    ram: int | str | None
    optimize: str
    io: str
    keep_inputs: Sequence[str]
    pins: Mapping[str, str]  # pools by tensor name
    place: Mapping[str, str | VirtualDevice]  # by a pattern for operators' names or types
    stream_input: bool
    stream_output: bool
    quantized_io: bool
    channels_last: bool
    hop: int | None
    time_axis: int | None
    chain: bool
    shapes: Mapping[str, Sequence[int] | str]  # by input name
    signature: str | None
    state: Mapping[str, str]  # for each output, the input that it feeds
    custom_scratch: Mapping[str, int | str]  # by the custom operator's name
    without: Sequence[str]
    algorithm: str | solver.Algorithm
    time_limit: float | None
    dump_after: str | None  # a pass's name


class Goal(Enum):
    RAM = "ram"
    SPEED = "speed"
    NONE = "none"


class Io(Enum):
    POOL = "pool"
    CALLER = "caller"


@dataclass(frozen=True, kw_only=True)
class Settings:
    name: str | None
    package: Package
    board: Board
    ram: int | None  # already shared out among the board's pools
    cpu: Device
    goal: Goal
    io: Io
    keep_inputs: tuple[str, ...]
    pins: Mapping[str, str]
    places: tuple[DevicePattern, ...]
    stream_input: bool
    stream_output: bool
    quantized_io: bool
    channels_last: bool
    hop: int | None
    time_axis: int | None
    chain: bool
    history_limit: float = math.inf  # in bytes; lowered while a plan with a hop does not fit
    request: Request
    state: Mapping[str, str]
    custom_scratch: Mapping[str, int]
    techniques: frozenset[Technique]
    algorithm: str | solver.Algorithm
    time_limit: float | None
    dump_after: str | None

    @cached_property
    def backends(self) -> dict[str, Backend]:
        """By device name."""
        devices = (self.cpu if d.name == self.cpu.name else d for d in self.board.devices)
        saves_ram, reuses = self.goal is not Goal.SPEED, self.goal is not Goal.NONE
        return {
            d.name: backend_for(d, self.board, self.cpu.name, saves_ram, reuses) for d in devices
        }

    @cached_property
    def devices(self) -> BoardDevices:
        return BoardDevices(self.backends, self.cpu.name)

    @cached_property
    def costs(self) -> CostModel:
        return CostModel(self.board, self.cpu)

    @property
    def joint_axis(self) -> int | None:
        """Of time between chained models. With --hop, --time-axis is the first model's alone."""
        return None if self.hop else self.time_axis

    def board_with_state_pool(self, size: int) -> Board:
        """The state pool takes its share of the limit on RAM before the others."""
        pool = STATE_POOL if self.ram is None else replace(STATE_POOL, capacity=size)
        board = replace(self.board, workspace_pools=(*self.board.workspace_pools, pool))
        return _limited(board, self.ram)


def settle(options: Options) -> Settings:
    if unknown := options.keys() - Options.__annotations__.keys():
        raise InputError(unknown_name("option", min(unknown), Options.__annotations__))
    limit = options.get("ram")
    ram = None if limit is None else parse_size(limit)
    board = _limited(_board(options), ram)
    goal = _choose(Goal, "--optimize", options.get("optimize", "ram"))
    without = {_choose(Technique, "--without", name) for name in _names(options.get("without", ()))}
    algorithm, time_limit = options.get("algorithm", "search"), options.get("time_limit")
    if isinstance(algorithm, str):
        solver.find_algorithm(algorithm)
    if time_limit is not None and not 0 < time_limit < math.inf:
        raise InputError(f"--time-limit must be a positive number of seconds, not {time_limit}")
    hop = _whole("--hop", options.get("hop"))
    time_axis = _whole("--time-axis", options.get("time_axis"))
    if hop is not None and hop < 1:
        raise InputError(f"--hop is the number of new steps in a run, at least 1, not {hop}")
    if hop is None and time_axis is not None and not options.get("chain"):
        raise InputError("--time-axis says along which axis a hop goes; give --hop or --chain too")
    places, shapes = options.get("place", {}), options.get("shapes", {})
    scratch = options.get("custom_scratch", {})
    return Settings(
        name=options.get("name"),
        package=package_named(options.get("package")),
        board=board,
        ram=ram,
        cpu=_cpu(board, options.get("cpu")),
        goal=goal,
        io=_choose(Io, "--io", options.get("io", "pool")),
        keep_inputs=_names(options.get("keep_inputs", ())),
        pins={tensor: board.pool(pool).name for tensor, pool in options.get("pins", {}).items()},
        places=tuple(DevicePattern(text, _virtual(device)) for text, device in places.items()),
        stream_input=options.get("stream_input", False),
        stream_output=options.get("stream_output", False),
        quantized_io=options.get("quantized_io", False),
        channels_last=options.get("channels_last", False),
        hop=hop,
        time_axis=time_axis,
        chain=options.get("chain", False),
        request=Request({name: _shape(s) for name, s in shapes.items()}, options.get("signature")),
        state=options.get("state", {}),
        custom_scratch={name: _scratch(size) for name, size in scratch.items()},
        techniques=frozenset() if goal is Goal.NONE else frozenset(Technique) - without,
        algorithm=algorithm,
        time_limit=time_limit,
        dump_after=options.get("dump_after"),
    )


def _whole(option: str, number: int | None) -> int | None:
    if number is not None and not isinstance(number, Integral):
        raise InputError(f"{option} takes a whole number, not {number!r}")
    return None if number is None else int(number)


def _virtual(device: str | VirtualDevice) -> VirtualDevice:
    return device if isinstance(device, VirtualDevice) else VirtualDevice(id=str(device))


def _names(names: Sequence[str]) -> tuple[str, ...]:
    return (names,) if isinstance(names, str) else tuple(names)


def _shape(shape: Sequence[int] | str) -> Shape:
    text = shape if isinstance(shape, str) else "x".join(map(str, shape))
    sizes = re.split(r"\s*[x,*\u00d7]\s*", text.lower().strip("[]() ").rstrip(","))
    if not all(re.fullmatch(r"[1-9][0-9]{0,9}", size) for size in sizes):
        raise InputError(f"{text!r} is not a shape; write positive sizes, as in 1x3x320x320")
    return tuple(map(int, sizes))


def _scratch(size: int | str) -> int:
    check_limit("a custom operator's scratch", parse_size(size), MAX_TENSOR_SIZE)
    return parse_size(size)


def _choose(choices: type[_Choice], option: str, text: str) -> _Choice:
    for choice in choices:
        if canonical(choice.value) == canonical(text):
            return choice
    raise InputError(f"{option} is one of {', '.join(c.value for c in choices)}, not {text!r}")


def _board(options: Options) -> Board:
    """`--pool` resizes the pools of a board, and without one it lists the workspace pools."""
    given = options.get("board")
    capacities = {name: _capacity(size) for name, size in (options.get("pools") or {}).items()}
    if given is not None:
        board = given if isinstance(given, Board) else find_board(given)
        return board.with_capacities(capacities)
    workspace = tuple(Pool(name, capacity=capacity) for name, capacity in capacities.items())
    return Board(workspace_pools=workspace) if workspace else Board()


def _capacity(size: int | str | None) -> int | None:
    return None if size is None or canonical(str(size)) == "unlimited" else parse_size(size)


def _limited(board: Board, ram: int | None) -> Board:
    """Pools fill in order, so they share out the limit in order, one without a capacity last.
    It does not hold for overflow pools."""
    if ram is None:
        return board
    limited = [p for p in board.workspace_pools if not (p.device_memory or p.overflow)]
    unlimited = [p.name for p in limited if p.capacity is None]
    if len(unlimited) > 1:
        raise InputError(
            f"--ram cannot be shared out among {' and '.join(unlimited)}, which have no capacity; "
            "give all but one of them a capacity"
        )
    capacities = {}
    # Inputs and outputs need room whatever else does, so a pool that refuses them waits its turn.
    for pool in sorted(
        limited,
        key=lambda p: (not (p.io or p.reserved), p.capacity is None, not p.reserved),
    ):
        capacities[pool.name] = ram if pool.capacity is None else min(pool.capacity, ram)
        ram -= capacities[pool.name]
    return board.with_capacities(capacities)


def _cpu(board: Board, override: str | None) -> Device:
    """The board's first CPU. Other devices only count for which pools they reach."""
    device = next((d for d in board.devices if find_core(d.kind)), board.devices[0])
    return replace(device, kind=core_named(override or device.kind).name)
