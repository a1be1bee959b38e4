"""The subcommands that take models."""

from pathlib import Path
from typing import Annotated

import typer

import snugfit
from snugfit import signals
from snugfit.cli.flags import Json, Report, is_picture, with_model_options
from snugfit.cli.progress import showing_progress
from snugfit.errors import InputError
from snugfit.output import FileKind, Transaction

_ENDINGS = {"snugfit": ".json", "tflm": ".tflite"}  # of what `plan -o` writes for each runtime

Models = Annotated[
    list[Path], typer.Argument(metavar="MODEL...", help="Models that run in turn, or a --chain.")
]


@with_model_options
def compile(
    models: Models,
    output: Annotated[Path, typer.Option("-o", "--output", metavar="DIR", help="Where to write.")],
    options: "snugfit.Options",
    json: Json = False,
) -> None:
    """Write the C library, plan.json and report.html. Print the memory summary.

    Example: snugfit compile kws.tflite -o build --cpu cortex-m4
    """
    with showing_progress():
        library = snugfit.compile(*models, **options)
    if removed := library.write(output):
        names = ", ".join(path.relative_to(output).as_posix() for path in removed)
        typer.echo(f"Removed what an earlier compile left in {output}: {names}", err=True)
    _show(library.plan, json)


@with_model_options
def plan(
    models: Models,
    options: "snugfit.Options",
    output: Annotated[
        Path | None, typer.Option("-o", "--output", metavar="FILE", help="Write the result here.")
    ] = None,
    runtime: Annotated[
        str,
        typer.Option(metavar="NAME", help="snugfit, or tflm for a .tflite with an offline plan."),
    ] = "snugfit",
    tradeoff: Annotated[
        bool, typer.Option("--tradeoff", help="List RAM against estimated cycles instead.")
    ] = False,
    report: Report = None,
    json: Json = False,
) -> None:
    """Plan the memory alone. Works for operators that have no kernel.

    Example: snugfit plan kws.tflite --pool fast=4K --pool slow=unlimited
    """
    ending = _ENDINGS.get(runtime.lower())
    if ending is None:
        raise InputError(f"--runtime is one of {', '.join(_ENDINGS)}, not {runtime!r}")
    for_tflm = ending == _ENDINGS["tflm"]
    if len(models) > 1 and (for_tflm or (tradeoff and not options["chain"])):
        raise InputError("--tradeoff and --runtime tflm take one model")
    if output and output.suffix.lower() != ending:
        raise InputError(f"give -o the name of a new file that ends in {ending}")
    picture = is_picture(report)
    if tradeoff:
        if output or report or json or for_tflm:
            raise InputError(
                "--tradeoff only prints a table; drop -o, --report, --json and --runtime"
            )
        with showing_progress():
            points = snugfit.trade_off(*models, **options)
        _show_trade_off(points)
        return
    with Transaction(models) as transaction:
        if output:
            transaction.claim(output, FileKind.TFLM_MODEL if for_tflm else FileKind.PLAN)
        if report:
            transaction.claim(report, FileKind.REPORT)
        results: dict[Path, str | bytes] = {}
        with showing_progress():
            model = snugfit.plan_for_tflm(models[0], **options) if for_tflm else None
            planned = model.plan if model else snugfit.plan(*models, **options)
            if output:
                results[output] = model.content if model else planned.to_json()
            if report:
                results[report] = planned.to_svg() if picture else planned.to_html()
        transaction.commit(results)
    if model and not json:
        typer.echo(model.summary())
    else:
        _show(planned, json)


@with_model_options
def verify(
    models: Annotated[
        list[Path], typer.Argument(metavar="MODEL...", help="One model, or several with --chain.")
    ],
    options: "snugfit.Options",
    target: Annotated[
        str | None,
        typer.Option(metavar="WHERE", help="host, or a core such as cortex-m4. Default: as --cpu."),
    ] = None,
    runs: Annotated[
        int | None,
        typer.Option(
            min=1, max=1000, help="Consecutive inferences. Default: 3; with state, 100 or more."
        ),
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
        bool, typer.Option("--profile", help="List cycles or instructions by layer. Needs a core.")
    ] = False,
) -> None:
    """Compile, build and run, and compare every layer with a reference.

    Example: snugfit verify kws.tflite --cpu cortex-m55
    """
    with showing_progress(), signals.heard_while_waiting():
        result = snugfit.verify(
            *models,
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
        if result.instructions is not None:
            typer.echo(f"\n{result.profile()}")
        elif result.flash is None:  # on a core, the summary has said why
            typer.echo("The host counts no instructions: profile with --cpu or --target.", err=True)
    raise typer.Exit(0 if result.ok else 1)


def _show(planned: "snugfit.Plan", json: bool) -> None:
    with showing_progress():
        text = planned.to_json() if json else planned.summary()
    typer.echo(text, nl=not json)


def _show_trade_off(points: list["snugfit.TradeOff"]) -> None:
    fastest = points[0].cycles or 1
    typer.echo(f"{'RAM':>12}  {'Modelled cycles, estimated':>26}")
    for point in points:
        typer.echo(f"{point.ram:>12,}  {point.cycles:>26,}  {point.cycles / fastest - 1:+.1%}")
    typer.echo("To choose one: --optimize speed --ram SIZE")
