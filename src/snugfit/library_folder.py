"""Writes a library to a folder that may hold earlier compiles, other libraries and users' files.

A library that has the new one's name or one of its models would define the same symbols. It is an
earlier compile, and its files go. Any other is a neighbour, and stays in CMakeLists.txt.
"""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from pathlib import Path

from snugfit.codegen import cmake
from snugfit.codegen.templating import MARK, Templates
from snugfit.errors import InputError
from snugfit.output import FileKind, Transaction
from snugfit.output.transaction import explained
from snugfit.planned import PlannedModels

# They describe the latest compile. Libraries that share a folder each have a named copy too.
_REPORTS = ("plan.json", "report.html")
_KINDS = {".json": FileKind.PLAN, ".html": FileKind.REPORT}


@dataclass(frozen=True)
class _Library:
    target: cmake.CMakeTarget
    models: frozenset[str]

    @property
    def name(self) -> str:
        return self.target.library

    @property
    def files(self) -> set[str]:
        """All that it may have, but for the reports."""
        headers = (f"{stem}.h" for stem in (f"{self.name}_kernels", *self.models))
        return {*self.target.sources, *headers, f"{self.name}.ld"}

    @property
    def reports(self) -> dict[str, str]:
        return {f"{self.name}.{report}": report for report in _REPORTS}

    def supersedes(self, other: "_Library") -> bool:
        return self.name == other.name or not self.models.isdisjoint(other.models)


def write_library(folder: Path, plan: PlannedModels, files: Mapping[str, str]) -> list[Path]:
    """Returns the files of earlier compiles that it removed."""
    new = _Library(cmake.target_of(plan), frozenset(model.name for model in plan.models))
    with Transaction(file.path for model in plan.models for file in model.files) as transaction:
        transaction.enter(folder)
        listed = _listed_in(folder / cmake.FILE_NAME)
        found = list(_libraries_in(folder, listed))
        neighbours = [library for library in found if not new.supersedes(library)]
        contents = dict(files)
        if neighbours:
            for neighbour in neighbours:
                _require_apart(new, neighbour, folder)
                contents |= _displaced_reports(neighbour, folder)
            contents |= {copy: files[report] for copy, report in new.reports.items()}
            targets = (library.target for library in (new, *neighbours))
            contents[cmake.FILE_NAME] = cmake.render(targets, Templates(plan))

        earlier: set[str] = set()
        for library in filter(new.supersedes, found):
            earlier.update(library.files, library.reports if len(listed) > 1 else ())
        # A file that both would claim stays.
        earlier.difference_update(contents, *(neighbour.files for neighbour in neighbours))
        stale = [folder / name for name in sorted(earlier) if _generated(folder / name)]

        # An earlier compile's sources must go, so one that the user has made theirs stops this one.
        sources = (name for each in filter(new.supersedes, found) for name in each.target.sources)
        for name in dict.fromkeys((*contents, *sources)):
            transaction.claim(folder / name, _kind(name))
        transaction.commit({folder / name: text for name, text in contents.items()}, stale)
    return stale


def _listed_in(path: Path) -> dict[str, cmake.CMakeTarget]:
    text = _generated(path)
    if text and cmake.is_edited(text):
        raise InputError(
            f"{path} was edited after Snugfit generated it, and a compile would lose the edit; "
            "move your changes to your project's own CMakeLists.txt, delete this one and compile "
            "each of the folder's libraries again, or write to another folder"
        )
    return cmake.parse(text)


def _libraries_in(folder: Path, listed: Mapping[str, cmake.CMakeTarget]) -> Iterator[_Library]:
    """A library's main source includes the header of each model, and then that of the kernels.

    It is still a library once the user has edited it, say to put a licence above the banner.
    """
    names = (path.name.removesuffix("_kernels.h") for path in folder.glob("*_kernels.h"))
    for name in sorted({*names, *listed}):
        if (source := folder / f"{name}.c").is_file():
            with explained(source, "read"):
                text = source.read_text(errors="replace")
            start, found, _ = text.partition(f'#include "{name}_kernels.h"')
            if name in listed or (found and MARK in start):
                models = re.findall(r'^#include "(\w+)\.h"', start, re.MULTILINE)
                yield _Library(listed.get(name, cmake.CMakeTarget(name, ())), frozenset(models))


def _require_apart(new: _Library, neighbour: _Library, folder: Path) -> None:
    """Letter case tells apart neither the headers' macros nor, on many systems, the files."""
    ours, theirs = (
        {name.lower() for name in (*library.files, library.target.name)}
        for library in (new, neighbour)
    )
    if shared := ours & theirs:
        raise InputError(
            f"{folder} holds the library {neighbour.name!r}, and {new.name!r} would share the name "
            f"{min(shared)!r} with it, letter case aside; choose another folder or another --name"
        )


def _displaced_reports(neighbour: _Library, folder: Path) -> dict[str, str]:
    """If the folder's reports are the neighbour's only ones, they move to its name."""
    if f'\n "name": "{neighbour.name}",' not in _generated(folder / _REPORTS[0]):
        return {}
    texts = {copy: _generated(folder / report) for copy, report in neighbour.reports.items()}
    return {copy: text for copy, text in texts.items() if text}


def _generated(path: Path) -> str:
    """The text of a file that Snugfit wrote. Empty for any other."""
    with explained(path, "read"):
        return (_kind(path.name).read(path) or b"").decode(errors="replace")


def _kind(name: str) -> FileKind:
    return _KINDS.get(Path(name).suffix, FileKind.SOURCE)
