"""Rules of the source's shape that the linters do not know."""

import ast
import re
from collections import Counter
from graphlib import TopologicalSorter
from pathlib import Path

import snugfit
from snugfit.cores import CORES

ROOT = Path(snugfit.__file__).parent
TREES = {
    ".".join(("snugfit", *path.relative_to(ROOT).with_suffix("").parts)).removesuffix(
        ".__init__"
    ): ast.parse(path.read_text())
    for path in ROOT.rglob("*.py*")
    if path.suffix in (".py", ".pyi")
}


def at_run_time(node):
    """The nodes under one, except those that only a type checker reads."""
    for child in ast.iter_child_nodes(node):
        if not (isinstance(child, ast.If) and ast.unparse(child.test) == "TYPE_CHECKING"):
            yield child
            yield from at_run_time(child)


def imports(name):
    for node in at_run_time(TREES[name]):
        if isinstance(node, ast.Import):
            yield from (alias.name for alias in node.names)
        elif isinstance(node, ast.ImportFrom):
            package = ".".join(filter(None, (node.level and name.rpartition(".")[0], node.module)))
            for alias in node.names:
                module = f"{package}.{alias.name}"
                yield module if module in TREES else package


def test_no_files_import_each_other():
    graph = {name: TREES.keys() & imports(name) for name in TREES}
    assert "snugfit.preparation" in graph["snugfit.api"]
    TopologicalSorter(graph).prepare()  # whose error lists a cycle


def test_a_class_name_has_one_meaning():
    nodes = (node for tree in TREES.values() for node in tree.body)
    counts = Counter(node.name for node in nodes if isinstance(node, ast.ClassDef))
    # These are public at two levels; see the glossary.
    assert {name: n for name, n in counts.items() if n > 1} == {
        "Buffer": 2,
        "Pool": 2,
        "Program": 2,
    }


def test_only_the_catalogue_spells_a_cores_name():
    names = "|".join(re.escape(core.name) for core in CORES)
    spelled = {
        name
        for name, tree in TREES.items()
        for node in ast.walk(tree)
        if isinstance(node, ast.Constant) and re.fullmatch(f"{names}|cortex-?m?", str(node.value))
    }
    assert spelled == {"snugfit.cores.catalogue"}
