"""The subcommands that take models."""

from pathlib import Path
from typing import Annotated

import typer

import snugfit
from snugfit.cli.flags import Json, with_model_options
from snugfit.errors import InputError
from snugfit.output import write_files

Models = Annotated[list[Path], typer.Argument(metavar="MODEL...", help="Models that run in turn.")]


@with_model_options
def compile(
    models: Models,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Where to write.")],
    options: "snugfit.Options",
    json: Json = False,
) -> None:
    """Write the C library and plan.json, and print the memory summary.

    Example: snugfit compile kws.tflite -o build --cpu cortex-m4
    """
    library = snugfit.compile(*models, **options)
    library.write(output)
    _show(library.plan, json)


@with_model_options
def plan(
    models: Models,
    options: "snugfit.Options",
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write plan.json here.")
    ] = None,
    tradeoff: Annotated[
        bool, typer.Option("--tradeoff", help="List RAM against estimated instructions instead.")
    ] = False,
    json: Json = False,
) -> None:
    """Plan the memory alone. Works for operators that have no kernel.

    Example: snugfit plan kws.tflite --pool fast=4K --pool slow=unlimited
    """
    if tradeoff:
        if len(models) > 1 or output or json:
            raise InputError(
                "--tradeoff prints a table for one model; drop the others, -o and --json"
            )
        _show_trade_off(snugfit.trade_off(models[0], **options))
        return
    if output and output.suffix.lower() != ".json":
        raise InputError(f"the plan is JSON; give {str(output)!r} the ending .json")
    planned = snugfit.plan(*models, **options)
    if output:
        write_files(output.parent, {output.name: planned.to_json()})
    _show(planned, json)


@with_model_options
def verify(
    model: Annotated[Path, typer.Argument(metavar="MODEL")],
    options: "snugfit.Options",
    target: Annotated[
        str | None,
        typer.Option(metavar="WHERE", help="host, cortex-m4 or cortex-m55. Default: as --cpu."),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(min=1, max=1000, help="Consecutive inferences. Default: 3; with state, 100."),
    ] = None,
    seed: Annotated[int, typer.Option(min=0, help="Of the random inputs.")] = 0,
    inputs: Annotated[
        Path | None, typer.Option("--input", metavar="FILE.npz", help="Real inputs, by name.")
    ] = None,
    sources: Annotated[
        list[Path] | None,
        typer.Option("--source", metavar="FILE.c", help="Custom operators' functions. Repeatable."),
    ] = None,
    reference: Annotated[
        bool, typer.Option(help="Compare with TFLite Micro, LiteRT or onnxruntime too.")
    ] = True,
    profile: Annotated[
        bool, typer.Option("--profile", help="List instructions by layer. Needs a core.")
    ] = False,
) -> None:
    """Compile, build and run, and compare every layer with a reference.

    Example: snugfit verify kws.tflite --cpu cortex-m55
    """
    result = snugfit.verify(
        model,
        target=target,
        runs=runs,
        seed=seed,
        reference=reference,
        inputs=inputs,
        sources=sources or (),
        **options,
    )
    typer.echo(result.summary(), err=not result.ok)
    if profile and result.ok:
        if result.instructions is None:
            typer.echo("The host counts no instructions: profile with --cpu or --target.", err=True)
        else:
            typer.echo(f"\n{result.profile()}")
    raise typer.Exit(0 if result.ok else 1)


def _show(planned: "snugfit.Plan", json: bool) -> None:
    typer.echo(planned.to_json() if json else planned.summary(), nl=not json)


def _show_trade_off(points: list["snugfit.TradeOff"]) -> None:
    fastest = points[0].instructions or 1
    typer.echo(f"{'RAM':>12}  {'Estimated instructions':>22}")
    for point in points:
        typer.echo(
            f"{point.ram:>12,}  {point.instructions:>22,}  {point.instructions / fastest - 1:+.1%}"
        )
    typer.echo("To choose one: --optimize speed --ram SIZE")
