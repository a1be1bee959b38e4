"""The subcommands that take a bare list of buffers."""

import json as jsonlib
import signal
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

import snugfit
from snugfit.cli.flags import Algorithm, Json, Report, TimeLimit, is_picture
from snugfit.cli.progress import showing_progress
from snugfit.errors import InputError, UnsafePlanError
from snugfit.output import FileKind, Transaction
from snugfit.sizes import parse_size

if TYPE_CHECKING:  # The commands import it themselves, so that --help does not wait for it.
    from snugfit import solver

# The time limit covers start-up. A process that has run longer than this was doing something else.
_MOST_START_UP_SECONDS = 1.0

File = Annotated[
    Path, typer.Argument(metavar="FILE", help="JSON if its name ends in .json, or else CSV.")
]
Capacity = Annotated[str | None, typer.Option(metavar="SIZE", help="The only pool's bytes.")]


@dataclass(frozen=True)
class _Packed:
    """The long forms are made only if wanted. A JSON problem has no CSV form."""

    summary: str
    document: Callable[[], dict[str, Any]]
    csv: Callable[[], str] | None = None

    def json(self) -> str:
        return jsonlib.dumps(self.document(), indent=1) + "\n"


def pack(
    file: File,
    output: Annotated[
        Path | None,
        typer.Option("-o", "--output", metavar="FILE", help="Write the plan here, in FILE's form."),
    ] = None,
    capacity: Capacity = None,
    algorithm: Algorithm = "search",
    time_limit: TimeLimit = None,
    effort: Annotated[
        float | None,
        typer.Option(metavar="UNITS", help="The most work without a time limit. Default: 400."),
    ] = None,
    seed: Annotated[int, typer.Option(metavar="NUMBER", help="Varies the search.")] = 0,
    threads: Annotated[
        int | None, typer.Option(metavar="COUNT", help="Default: all cores.")
    ] = None,
    report: Report = None,
    json: Json = False,
) -> None:
    """Give each buffer of a list a pool and an offset.

    The search ends at the lower bound, at the first plan within --capacity, when it stops gaining,
    or when its work or time is spent. Ctrl-C ends it with the best plan so far.

    Example: snugfit pack buffers.csv -o placed.csv
    """
    from snugfit import solver

    start_up, started = min(time.process_time(), _MOST_START_UP_SECONDS), time.monotonic()
    limit = None if capacity is None else parse_size(capacity)
    picture = is_picture(report)
    if output and output.suffix.lower() == ".csv" and _is_json(file):
        raise InputError(f"CSV cannot hold all that {file} may say; write to a .json file")
    transaction = Transaction([file])
    if output:
        as_json = _is_json(file) or _is_json(output)
        transaction.claim(output, FileKind.JSON_PLACEMENT if as_json else FileKind.CSV_PLACEMENT)
    if report:
        transaction.claim(report, FileKind.REPORT)
    source = (
        solver.read_problem(file, capacity=limit) if _is_json(file) else solver.read_table(file)
    )
    if time_limit is not None and time_limit > 0:
        # Checking and writing will take about as long as reading did.
        time_limit = max(0, time_limit - start_up - 2 * (time.monotonic() - started))
    with _watching() as progress:
        controls = solver.Controls(
            time_limit=time_limit,
            effort=solver.THOROUGH if effort is None else effort,
            seed=seed,
            threads=threads,
            progress=progress,
            stop_at_fit=limit is not None,
        )
        if isinstance(source, solver.Table):
            packed = _pack_table(source, limit, algorithm, controls)
        else:
            packed = _pack_problem(source, algorithm, controls)
    results = {}
    if output:
        results[output] = packed.csv() if packed.csv and not as_json else packed.json()
    if report:
        from snugfit.report import to_html, to_svg

        with showing_progress():
            results[report] = (to_svg if picture else to_html)(packed.document(), file.stem)
    with transaction:
        transaction.commit(results)
    typer.echo(packed.json() if json else packed.summary, nl=not json)


def check(
    file: Annotated[
        Path, typer.Argument(metavar="FILE", help="A .json or .tflite file, or else CSV.")
    ],
    capacity: Capacity = None,
) -> None:
    """Judge a placement made elsewhere.

    That is a CSV with offsets, JSON as `pack` writes it, plan.json, or a .tflite with an offline
    plan for TFLite Micro.

    Example: snugfit check placed.csv --capacity 1M
    """
    limit = None if capacity is None else parse_size(capacity)
    with showing_progress():
        verdict = _judge(file, limit)
    typer.echo(verdict)


def _judge(file: Path, limit: int | None) -> str:
    from snugfit import solver
    from snugfit.frontends import ModelPath

    if file.suffix.lower() == ".tflite" or ModelPath.of(file).is_c:
        size = snugfit.check_tflm_plan(file)
        if limit is not None and size > limit:
            raise UnsafePlanError(f"the plan takes {size:,} bytes, but the capacity is {limit:,}")
        return f"The offline plan is safe. Its tensors take {size:,} bytes."
    if _is_json(file):
        sizes = solver.check_document(file, capacity=limit)
        pools = ", ".join(f"{size:,} bytes of {name!r}" for name, size in sizes.items())
        return f"The placement is safe. It takes {pools or 'no bytes'}."
    table = solver.read_table(file)
    if len(table) and table.offset.min() < 0:
        raise InputError(
            f"{file}: Buffer {table.id(int(table.offset.argmin()))!r} has no offset, so there is "
            "nothing to judge. Fill in the column `offset`, or let `snugfit pack` do it."
        )
    size = solver.check_offsets(table, table.offset, capacity=limit)
    return f"The placement is safe. Its {len(table):,} buffers take {size:,} bytes."


def _pack_table(
    table: "solver.Table", capacity: int | None, algorithm: str, controls: "solver.Controls"
) -> _Packed:
    from snugfit import solver

    packing = solver.pack(table, algorithm, capacity=capacity, **controls)
    return _Packed(
        f"{len(table):,} buffers in {_against_bound(packing.size, packing.lower_bound)}",
        lambda: solver.placement_document(table.problem(capacity), packing.solution(table)),
        lambda: solver.table_csv(table, packing.offsets),
    )


def _pack_problem(
    problem: "solver.Problem", algorithm: str, controls: "solver.Controls"
) -> _Packed:
    from snugfit import solver

    solution = solver.solve(problem, algorithm, **controls)
    lines = [
        f"pool {pool.name!r}: {solution.sizes[pool.name]:,} bytes"
        + ("" if pool.capacity is None else f" of {pool.capacity:,}")
        for pool in problem.pools
    ]
    total = _against_bound(sum(solution.sizes.values()), solution.lower_bound)
    lines.append(f"{len(problem.buffers):,} buffers in {total}")
    return _Packed("\n".join(lines), lambda: solver.placement_document(problem, solution))


def _is_json(path: Path) -> bool:
    return path.suffix.lower() == ".json"


def _against_bound(size: int, lower_bound: int) -> str:
    gap = size - lower_bound
    verdict = f"gap {gap:,} ({gap / max(lower_bound, 1):.2%})" if gap else "optimal"
    return f"{size:,} bytes; lower bound {lower_bound:,}; {verdict}"


@contextmanager
def _watching() -> Iterator[Callable[["solver.Progress"], bool]]:
    """Keeps a progress line on a terminal. A first Ctrl-C ends the search, a second the program."""
    started = time.monotonic()
    interrupted = False
    width = 0

    def interrupt(*_: object) -> None:
        nonlocal interrupted
        interrupted = True
        signal.signal(signal.SIGINT, previous)

    def show(line: str) -> None:
        nonlocal width
        if sys.stderr.isatty():
            width = max(width, len(line))
            print(line.ljust(width), end="\r", file=sys.stderr, flush=True)

    def progress(best: "solver.Progress") -> bool:
        show(f"{time.monotonic() - started:.1f} s: {_against_bound(best.size, best.lower_bound)}")
        return interrupted

    previous = signal.signal(signal.SIGINT, interrupt)
    try:
        yield progress
    finally:
        signal.signal(signal.SIGINT, previous)
        show("")
    if interrupted:
        print("Interrupted: this is the best plan so far.", file=sys.stderr)
