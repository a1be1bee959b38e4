"""The subcommands. Each is a thin call into the Python API."""

import typer

from snugfit.cli import catalogue, models, packing

app = typer.Typer(
    help="Plan a neural network's memory, prove the plan safe, and write C with no heap.",
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    rich_markup_mode=None,
    context_settings={"help_option_names": ["-h", "--help"]},
)
for command in (
    models.compile,
    models.plan,
    models.verify,
    packing.pack,
    packing.check,
    catalogue.ops,
    catalogue.boards,
    catalogue.cmake_dir,
):
    app.command()(command)
