"""The options that several subcommands share, declared once."""

import functools
import inspect
from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from snugfit.errors import InputError

if TYPE_CHECKING:
    from snugfit.options import Options


def _option(metavar: str, text: str, *names: str) -> Any:
    return typer.Option(*names, metavar=metavar, help=text, show_default=False)


Json = Annotated[bool, typer.Option("--json", help="Print plan.json's content, and nothing else.")]
Report = Annotated[
    Path | None, _option("FILE", "Draw the memory map here: a page (.html) or a picture (.svg).")
]
Algorithm = Annotated[
    str,
    _option(
        "NAME", "search (default), greedy_by_size, greedy_by_conflicts, hill_climb or a plug-in."
    ),
]
TimeLimit = Annotated[
    float | None, _option("SECONDS", "Search by the clock; the result may then vary.")
]


def is_picture(report: Path | None) -> bool:
    """Whether --report asks for SVG. Refuses any ending but that and HTML's."""
    if report and report.suffix.lower() not in (".html", ".htm", ".svg"):
        raise InputError(f"give --report a name that ends in .html or .svg, not {str(report)!r}")
    return report is not None and report.suffix.lower() == ".svg"


def _model_options(
    name: Annotated[
        str | None,
        _option("NAME", "Prefix of files and C symbols. Default: the file's stem.", "--name"),
    ] = None,
    package: Annotated[
        str | None,
        _option("KIND", "Lay the compiled library out for arduino, zephyr or esp-idf."),
    ] = None,
    cpu: Annotated[
        str | None,
        _option("CPU", "portable, or a core such as cortex-m4. Default: the board's.", "--cpu"),
    ] = None,
    board: Annotated[str | None, _option("BOARD", "A built-in board, or a TOML file.")] = None,
    pool: Annotated[
        list[str] | None,
        _option(
            "NAME=SIZE",
            "A workspace pool; repeat in order of preference. With --board, a new capacity for "
            "one of its pools. SIZE may be 'unlimited'.",
        ),
    ] = None,
    ram: Annotated[str | None, _option("SIZE", "A limit on all workspace pools together.")] = None,
    optimize: Annotated[
        str, _option("GOAL", "ram (default), speed (the fastest that fits) or none (no reuse).")
    ] = "ram",
    io: Annotated[
        str, _option("WHERE", "Inputs and outputs live in the pool (default) or with the caller.")
    ] = "pool",
    keep_input: Annotated[
        list[str] | None, _option("NAME", "A pooled input that must survive the run. Repeatable.")
    ] = None,
    pin: Annotated[
        list[str] | None, _option("TENSOR=POOL", "Keep a tensor whole, in this pool. Repeatable.")
    ] = None,
    place: Annotated[
        list[str] | None,
        _option("PATTERN=DEVICE", "Run operators, by name or type, there. Repeatable; last wins."),
    ] = None,
    stream_input: Annotated[
        bool,
        typer.Option("--stream-input", help="Take the largest input by rows, from a callback."),
    ] = False,
    stream_output: Annotated[
        bool,
        typer.Option("--stream-output", help="Hand the largest output by rows to a callback."),
    ] = False,
    quantized_io: Annotated[
        bool,
        typer.Option(
            "--quantized-io", help="Float inputs and outputs take the integers beside them."
        ),
    ] = False,
    channels_last: Annotated[
        bool,
        typer.Option("--channels-last", help="NCHW inputs and outputs become NHWC."),
    ] = False,
    hop: Annotated[
        int | None,
        _option("N", "The input is a window over time; each run takes its next N steps."),
    ] = None,
    time_axis: Annotated[
        int | None,
        _option("AXIS", "The axis that --hop counts. Default: the first longer than one."),
    ] = None,
    chain: Annotated[
        bool,
        typer.Option("--chain", help="Join the models: each one's outputs feed the next one."),
    ] = False,
    shape: Annotated[
        list[str] | None,
        _option("NAME=1x3x8x8", "Give an input's or a custom output's open shape. Repeatable."),
    ] = None,
    signature: Annotated[
        str | None,
        _option("NAME", "Which signature to compile. Default: the first.", "--signature"),
    ] = None,
    state: Annotated[
        list[str] | None, _option("OUT=IN", "Feed an output back as the next input. Repeatable.")
    ] = None,
    custom_scratch: Annotated[
        list[str] | None, _option("NAME=SIZE", "Working memory for a custom operator. Repeatable.")
    ] = None,
    without: Annotated[
        list[str] | None,
        _option(
            "TECHNIQUE",
            "Switch off order, folding, pruning, views, in-place, overlap, streaming, tiles, "
            "recompute or scratch. Repeatable.",
        ),
    ] = None,
    algorithm: Algorithm = "search",
    time_limit: TimeLimit = None,
    dump_after: Annotated[
        str | None,
        _option("PASS", "Print the graph after this pass, or 'read', on standard error."),
    ] = None,
) -> "Options":
    return {
        "name": name,
        "package": package,
        "cpu": cpu,
        "board": board,
        "pools": _pairs("--pool", "NAME=SIZE", pool),
        "ram": ram,
        "optimize": optimize,
        "io": io,
        "keep_inputs": keep_input or (),
        "pins": _pairs("--pin", "TENSOR=POOL", pin),
        "place": _pairs("--place", "PATTERN=DEVICE", place, last_wins=True),
        "stream_input": stream_input,
        "stream_output": stream_output,
        "quantized_io": quantized_io,
        "channels_last": channels_last,
        "hop": hop,
        "time_axis": time_axis,
        "chain": chain,
        "shapes": _pairs("--shape", "NAME=1x3x8x8", shape),
        "signature": signature,
        "state": _pairs("--state", "OUT=IN", state),
        "custom_scratch": _pairs("--custom-scratch", "NAME=SIZE", custom_scratch),
        "without": [part for names in without or () for part in names.split(",")],
        "algorithm": algorithm,
        "time_limit": time_limit,
        "dump_after": dump_after,
    }


def _pairs(
    flag: str, form: str, texts: list[str] | None, last_wins: bool = False
) -> dict[str, str]:
    pairs: dict[str, str] = {}
    for text in texts or ():
        key, _, value = (part.strip() for part in text.rpartition("="))
        if not key or not value:
            raise InputError(f"{flag} takes {form}, not {text!r}")
        if pairs.pop(key, None) and not last_wins:
            raise InputError(f"{flag} names {key!r} twice")
        pairs[key] = value
    return pairs


def with_model_options(command: Callable[..., None]) -> Callable[..., None]:
    """Show Typer the shared flags in place of the command's `options` parameter."""
    shared = inspect.signature(_model_options).parameters
    own = [p for p in inspect.signature(command).parameters.values() if p.name != "options"]
    parameters = [p.replace(kind=p.KEYWORD_ONLY) for p in (*own, *shared.values())]

    @functools.wraps(command)
    def wrapper(**arguments: Any) -> None:
        options = _model_options(**{name: arguments.pop(name) for name in shared})
        command(options=options, **arguments)

    wrapper.__signature__ = inspect.Signature(parameters)  # type: ignore[attr-defined]
    wrapper.__annotations__ = {parameter.name: parameter.annotation for parameter in parameters}
    return wrapper
