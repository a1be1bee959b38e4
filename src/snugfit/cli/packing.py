"""The subcommand that takes a bare list of buffers."""

import json as jsonlib
from pathlib import Path
from typing import Annotated

import typer

from snugfit.cli.flags import Algorithm, Json, TimeLimit
from snugfit.output import write_files


def pack(
    file: Annotated[Path, typer.Argument(metavar="FILE", help="A problem in JSON.")],
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the plan here.")
    ] = None,
    algorithm: Algorithm = "search",
    time_limit: TimeLimit = None,
    json: Json = False,
) -> None:
    """Give each buffer of a list a pool and an offset.

    Example: snugfit pack buffers.json -o plan.json
    """
    from snugfit import solver  # here, so that --help does not wait for it

    problem = solver.read_problem(file)
    solution = solver.solve(problem, algorithm, time_limit=time_limit)
    text = jsonlib.dumps(solver.placement_document(problem, solution), indent=1) + "\n"
    if output:
        write_files(output.parent, {output.name: text})
    if json:
        typer.echo(text, nl=False)
        return
    for pool in problem.pools:
        capacity = "" if pool.capacity is None else f" of {pool.capacity:,}"
        typer.echo(f"pool {pool.name!r}: {solution.sizes[pool.name]:,} bytes{capacity}")
    total = sum(solution.sizes.values())
    typer.echo(
        f"{len(problem.buffers):,} buffers in {total:,} bytes; lower bound {solution.lower_bound:,}"
    )
