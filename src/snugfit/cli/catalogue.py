"""The subcommands that list what Snugfit knows."""

import re
import textwrap
from importlib.util import find_spec
from itertools import groupby
from pathlib import Path
from typing import Annotated

import typer

from snugfit.errors import InputError, unknown_name

_MARKDOWN_HEAD = """# Supported operators

These operators compile to C. [TFLite operators](operators.md) and [ONNX models](onnx.md#operators)
give their types and limits. `snugfit ops --markdown` generates this page."""


def _initial(operator: str) -> str:
    """The operator's ONNX domain if it has one, and otherwise its first letter."""
    return operator.rpartition(".")[0] or operator[0]


def ops(
    markdown: Annotated[bool, typer.Option("--markdown", help="As the manual's table.")] = False,
) -> None:
    """List the operators that compile. All others can still be planned.

    Example: snugfit ops
    """
    from snugfit.frontends import operator_names  # here, so that --help does not wait for it

    formats = operator_names()
    if markdown:
        typer.echo(_MARKDOWN_HEAD)
    for name, operators in formats.items():
        if markdown:
            typer.echo(f"\n## {name}\n\n| | {len(operators)} operators |\n|---|---|")
            for initial, group in groupby(operators, _initial):
                listed = ", ".join(f"`{each.rpartition('.')[2]}`" for each in group)
                typer.echo(f"| **{initial}** | {listed} |")
        else:
            listed = ", ".join(operators)
            typer.echo(f"{name}, {len(operators)} operators:")
            typer.echo(textwrap.fill(listed, 80, initial_indent="  ", subsequent_indent="  "))
    if not find_spec("onnx"):
        typer.echo("ONNX needs the onnx extra.", err=True)


def boards(
    name: Annotated[
        str | None, typer.Argument(metavar="NAME", help="The board to print.", show_default=False)
    ] = None,
) -> None:
    """List the built-in boards, or print one's file to copy and edit.

    Example: snugfit boards stm32h743 > board.toml
    """
    from snugfit.board.catalogue import builtin_file, builtin_files

    files = builtin_files()
    if name is None:
        width = max(map(len, files))
        for board, path in files.items():
            first_sentence = re.split(r"(?<=\.) |\n", path.read_text("utf-8").removeprefix("# "))[0]
            typer.echo(f"{board:{width}}  {first_sentence}")
    elif found := builtin_file(name):
        typer.echo(found.read_text("utf-8"), nl=False)
    else:
        raise InputError(unknown_name("built-in board", name, files))


def cmake_dir() -> None:
    """Print the folder in which CMake's find_package(Snugfit) finds snugfit_add_library.

    Example: cmake -B build -DSnugfit_DIR="$(snugfit cmake-dir)"
    """
    typer.echo((Path(__file__).parents[1] / "cmake").as_posix())
