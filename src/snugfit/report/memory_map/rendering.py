"""What the SVG and the page have in common."""

from functools import cache
from importlib.resources import files

import jinja2

from snugfit.report.memory_map.chart import Chart

_LEGEND = {
    "input": "input",
    "output": "output",
    "tensor": "tensor",
    "ring": "ring of rows",
    "scratch": "scratch",
    "state": "state",
    "constant": "constant",
    "handover": "output takes over input",
    "view": "view of the same bytes",
    "spilled": "spilled",
}


def legend(chart: Chart) -> dict[str, str]:
    """A caption for each kind of mark that the chart's panels use."""
    used = {mark for panel in chart.panels for mark in panel.marks}
    return {kind: caption for kind, caption in _LEGEND.items() if kind in used}


def template(name: str) -> jinja2.Template:
    return _environment().get_template(name)


@cache
def _environment() -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_source),
        autoescape=True,
        finalize=_printable,
        auto_reload=False,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
        keep_trailing_newline=True,
    )
    environment.globals["source"] = _source
    environment.filters["commas"] = "{:,}".format
    return environment


def _source(name: str) -> str:
    return files("snugfit.report.memory_map").joinpath("templates", name).read_text("utf-8")


def _printable(value: object) -> object:
    """XML has no way to write most control characters, which a model's names may hold."""
    if isinstance(value, float):
        return f"{value:.1f}".removesuffix(".0")
    if type(value) is not str or value.isprintable():
        return value
    return "".join(c if c.isprintable() else "\N{REPLACEMENT CHARACTER}" for c in value)
