"""report.html: the chart, and the scripts that paint it, in one file that loads nothing."""

import json

import msgspec

from snugfit.board.waits import milliseconds
from snugfit.report.document import Document
from snugfit.report.memory_map.chart import chart_of
from snugfit.report.memory_map.rendering import legend, template
from snugfit.report.memory_map.timeline import slowest_layers

_SLOWEST = 10  # layers that are listed


def to_html(document: Document, title: str) -> str:
    chart = chart_of(document)
    # Without "<", no name can end the script element or open a comment in it.
    data = json.dumps(msgspec.to_builtins(chart), separators=(",", ":")).replace("<", "\\u003c")
    models = document.get("models", ())
    workspace = [pool for pool in document["pools"] if pool["kind"] != "constant"]
    layers = slowest_layers(document.get("steps", ()))
    return template("page.html.jinja").render(
        title=title,
        document=document,
        models=models,
        chart=chart,
        legend=legend(chart),
        ram=sum(pool["size"] for pool in workspace if not pool.get("device_memory")),
        device_memory=sum(pool["size"] for pool in workspace if pool.get("device_memory")),
        tflm_ram=document.get("tflm_ram"),
        slowest=layers[:_SLOWEST],
        all_cycles=sum(cycles for _, cycles in layers),
        milliseconds=milliseconds,
        data=data,
    )
