"""Writes a library to a folder that may hold earlier compiles, other libraries and users' files.

A library that has the new one's name or one of its models would define the same symbols. It is an
earlier compile, and its files go. Any other is a neighbour, and stays in CMakeLists.txt. A package
has no neighbours.
"""

import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from snugfit.codegen import cmake
from snugfit.codegen.digests import is_intact
from snugfit.codegen.packages import PACKAGES, PLAIN, Package
from snugfit.codegen.templating import MARK, Templates
from snugfit.errors import InputError
from snugfit.output import FileKind, Transaction
from snugfit.output.transaction import explained
from snugfit.planned import PlannedModels

# They describe the latest compile. Libraries that share a folder each have a named copy too.
_REPORTS = ("plan.json", "report.html")
_KINDS = {".json": FileKind.PLAN, ".html": FileKind.REPORT, ".bin": FileKind.WEIGHTS}
_LAYOUTS = (PLAIN, *PACKAGES)
_BUILD_FILES = sorted({path for package in _LAYOUTS for path in package.build_files})
_STARTERS = sorted({path for package in _LAYOUTS for path in package.starters})


@dataclass(frozen=True)
class _Library:
    target: cmake.CMakeTarget
    models: frozenset[str]
    package: Package
    weights: frozenset[str]  # the files of its external pools

    @property
    def name(self) -> str:
        return self.target.library

    @property
    def sources(self) -> list[str]:
        return [self.package.source_folder + name for name in self.target.sources]

    @property
    def files(self) -> set[str]:
        """All that it may have, but for the reports and its package's own."""
        stems = (f"{self.name}_kernels", *self.models)
        headers = (f"{self.package.source_folder}{stem}.h" for stem in stems)
        return {*self.sources, *headers, *self.weights, f"{self.name}.ld"}

    @property
    def reports(self) -> dict[str, str]:
        return {f"{self.name}.{report}": report for report in _REPORTS}

    def supersedes(self, other: "_Library") -> bool:
        return self.name == other.name or not self.models.isdisjoint(other.models)


def write_library(
    folder: Path,
    plan: PlannedModels,
    package: Package,
    files: Mapping[str, str],
    weights: Mapping[str, bytes],
) -> list[Path]:
    """Returns the files of earlier compiles that it removed."""
    models = frozenset(model.name for model in plan.models)
    new = _Library(cmake.target_of(plan), models, package, frozenset(weights))
    with Transaction(file.path for model in plan.models for file in model.files) as transaction:
        transaction.enter(folder)
        listed = _listed_in(folder)
        found = list(_libraries_in(folder, listed))
        neighbours = [library for library in found if not new.supersedes(library)]
        # A starter stays the user's even once its banner is gone.
        started = {name for library in found for name in library.package.starters}
        adopted = {
            name
            for name in _STARTERS
            if _is_edited(folder, name) or (name in started and _is_foreign(folder / name))
        }
        contents: dict[str, str | bytes] = {**weights}
        contents |= {name: text for name, text in files.items() if name not in adopted}
        if neighbours:
            for neighbour in neighbours:
                _require_apart(new, neighbour, folder)
                contents |= _displaced_reports(neighbour, folder)
            contents |= {copy: files[report] for copy, report in new.reports.items()}
            targets = (library.target for library in (new, *neighbours))
            contents[cmake.FILE_NAME] = cmake.render(targets, Templates(plan))

        earlier = {*_BUILD_FILES, *_STARTERS} - adopted
        for library in filter(new.supersedes, found):
            earlier.update(library.files, library.reports if len(listed) > 1 else ())
        # A file that both would claim stays.
        earlier.difference_update(contents, *(neighbour.files for neighbour in neighbours))
        stale = [folder / name for name in sorted(earlier) if _generated(folder / name)]

        # An earlier compile's sources must go, so one that the user has made theirs stops this one.
        sources = (name for each in filter(new.supersedes, found) for name in each.sources)
        for name in dict.fromkeys((*contents, *sources)):
            transaction.claim(folder / name, _kind(name))
        transaction.commit({folder / name: text for name, text in contents.items()}, stale)
    _remove_emptied_folders(folder, stale)
    return stale


def _listed_in(folder: Path) -> dict[str, cmake.CMakeTarget]:
    for name in _BUILD_FILES:
        if _is_edited(folder, name):
            raise InputError(
                f"{folder / name} was edited after Snugfit generated it, and a compile would lose "
                f"the edit; move your changes to your project's own {Path(name).name}, delete this "
                "one and compile each of the folder's libraries again, or write to another folder"
            )
    return cmake.parse(_generated(folder / cmake.FILE_NAME))


def _is_edited(folder: Path, name: str) -> bool:
    text = _generated(folder / name)
    return bool(text) and not (is_intact(name, text) or cmake.is_first_release(text))


def _is_foreign(path: Path) -> bool:
    return path.is_file() and path.stat().st_size > 0 and not _generated(path)


def _libraries_in(folder: Path, listed: Mapping[str, cmake.CMakeTarget]) -> Iterator[_Library]:
    """A library's main source has a banner that names its package. It includes the header of each
    model, and then that of the kernels.

    It is still a library once the user has edited it, say to put a licence above the banner.
    """
    for place in sorted({package.source_folder for package in _LAYOUTS}):
        headers = (folder / place).glob("*_kernels.h")
        for name in sorted({*(path.name.removesuffix("_kernels.h") for path in headers), *listed}):
            if not (source := folder / place / f"{name}.c").is_file():
                continue
            with explained(source, "read"):
                text = source.read_text(errors="replace")
            start, found, _ = text.partition(f'#include "{name}_kernels.h"')
            package = next((x for x in PACKAGES if f"--package {x.name}." in start), PLAIN)
            # Otherwise the place is an output folder in its own right.
            if package.source_folder == place and (name in listed or (found and MARK in start)):
                models = frozenset(re.findall(r'^#include "(\w+)\.h"', start, re.MULTILINE))
                weights = re.findall(r"^/\* External weights: (\w+\.bin) ", start, re.MULTILINE)
                target = listed.get(name, cmake.CMakeTarget(name, ()))
                yield _Library(target, models, package, frozenset(weights))


def _remove_emptied_folders(folder: Path, removed: Iterable[Path]) -> None:
    for path in removed:
        with suppress(OSError):
            for parent in path.relative_to(folder).parents[:-1]:
                (folder / parent).rmdir()


def _require_apart(new: _Library, neighbour: _Library, folder: Path) -> None:
    """Letter case tells apart neither the headers' macros nor, on many systems, the files."""
    if package := new.package.name or neighbour.package.name:
        raise InputError(
            f"{folder} holds the library {neighbour.name!r}, and a package for {package} has a "
            f"folder to itself; write {new.name!r} to another, or compile the models in one command"
        )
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
