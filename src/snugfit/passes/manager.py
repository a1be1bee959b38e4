"""Runs passes one after another, and prints the graph after the one that the user names."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from dataclasses import replace
from typing import Concatenate, ParamSpec

from snugfit.board.model import canonical
from snugfit.errors import InputError
from snugfit.ir.graph import Graph
from snugfit.ir.graph_printer import format_graph

_P = ParamSpec("_P")
Pass = Callable[Concatenate[Graph, _P], Graph]


class PassManager:
    """A pass goes by its function's name, with - for _. The name "read" is the frontend's."""

    graph: Graph  # as the last pass left it

    def __init__(self, model: str, dump_after: str | None = None) -> None:
        self._model = model
        self._dump_after = dump_after and canonical(dump_after).replace("_", "-")
        self._skipping = ""  # the reason, while passes are skipped
        self._skipped: dict[str, str] = {}  # each pass met, with the reason if it never ran

    def read(self, graph: Graph) -> None:
        """Starts on a file's graph."""
        self.graph = graph
        self._ran("read")

    def on_main(self, rewrite: Pass[_P], *args: _P.args, **kwargs: _P.kwargs) -> None:
        """Gives the pass the main graph. Any subgraphs are its own affair."""
        self._run(rewrite.__name__, lambda graph: rewrite(graph, *args, **kwargs))

    def on_form(
        self, form: Graph, rewrite: Pass[_P], /, *args: _P.args, **kwargs: _P.kwargs
    ) -> Graph:
        """Goes on from one of several equivalent main graphs, and gives what becomes of it."""
        self.graph = form
        self.on_main(rewrite, *args, **kwargs)
        return self.graph

    def on_each(self, rewrite: Pass[_P], *args: _P.args, **kwargs: _P.kwargs) -> None:
        """Gives the pass each graph, innermost first. It must keep a subgraph's signature."""

        def nested(graph: Graph) -> Graph:
            operators = tuple(operator.with_subgraphs(nested) for operator in graph.operators)
            return rewrite(replace(graph, operators=operators), *args, **kwargs)

        self._run(rewrite.__name__, nested)

    @contextmanager
    def only_if(self, condition: object, needs: str) -> Iterator[None]:
        """Unlike `if`, it learns the names of the passes that it skips."""
        outer = self._skipping
        self._skipping = outer or ("" if condition else needs)
        yield
        self._skipping = outer

    def skip(self, needs: str, *rewrites: Pass[...]) -> None:
        """For passes whose arguments are too dear to work out under `only_if`."""
        with self.only_if(False, needs):
            for rewrite in rewrites:
                self._run(rewrite.__name__, rewrite)

    def finish(self) -> None:
        """Explains a dump that was asked for and not printed."""
        name = self._dump_after
        if name is not None and name not in self._skipped:
            raise InputError(f"--dump-after is one of {', '.join(self._skipped)}, not {name!r}")
        if name and (needs := self._skipped[name]):
            print(f"# {self._model}: {name} did not run; it needs {needs}", file=sys.stderr)

    def _run(self, function: str, rewrite: Callable[[Graph], Graph]) -> None:
        name = function.replace("_", "-")
        if self._skipping:
            self._skipped.setdefault(name, self._skipping)
        else:
            self.graph = rewrite(self.graph)
            self._ran(name)

    def _ran(self, name: str) -> None:
        """The tests extend this, to verify every graph."""
        self._skipped[name] = ""
        if name == self._dump_after:
            print(f"# {self._model} after {name}\n{format_graph(self.graph)}", file=sys.stderr)
