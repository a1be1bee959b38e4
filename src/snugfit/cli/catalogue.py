"""The subcommands that list what Snugfit knows."""

import textwrap
from importlib.util import find_spec
from typing import Annotated

import typer

_MARKDOWN_HEAD = """# Supported operators

`snugfit ops` generates this table. [Operators](operators.md) and [ONNX](onnx.md) give the types and
limits.

| Format | Count | Operators |
|---|---|---|"""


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
        listed = ", ".join(operators)
        if markdown:
            typer.echo(f"| {name} | {len(operators)} | {listed} |")
        else:
            typer.echo(f"{name}, {len(operators)} operators:")
            typer.echo(textwrap.fill(listed, 80, initial_indent="  ", subsequent_indent="  "))
    if not find_spec("onnx"):
        typer.echo("ONNX needs the onnx extra.", err=True)
