"""A model's graph as the options and the reports know it: read, and made canonical."""

from dataclasses import replace

from snugfit.frontends import Request
from snugfit.options import settle
from snugfit.preparation import prepare


def read_canonical(path, request=None):
    settings = replace(settle({"optimize": "none"}), request=request or Request())
    return prepare("model", [path], settings).imported


def read_graph(path, request=None):
    return read_canonical(path, request).graph
