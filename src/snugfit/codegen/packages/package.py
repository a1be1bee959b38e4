"""What a build system needs around a library's sources."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import ClassVar

from snugfit.board import Pool
from snugfit.codegen import cmake
from snugfit.codegen.digests import with_digest
from snugfit.codegen.templating import Templates
from snugfit.errors import InputError
from snugfit.planned import PlannedModels


@dataclass(frozen=True)
class Package:
    """By itself, the plain folder: sources and a CMakeLists.txt, which libraries can share."""

    name: ClassVar[str] = ""  # as --package takes it
    source_folder: ClassVar[str] = ""  # with its final slash
    # Templates by the paths of their files. An edited build file stops the next compile. An edited
    # starter belongs to the user from then on, since the library builds with any version of it.
    build_files: ClassVar[Mapping[str, str]] = {cmake.FILE_NAME: cmake.FILE_NAME}
    starters: ClassVar[Mapping[str, str]] = {}
    sets_flags: ClassVar[bool] = True  # or else the source must ask the compiler to optimize
    reads_fragment: ClassVar[bool] = True  # for GNU ld
    owns_script: ClassVar[bool] = False  # it adds the fragment to a linker script of its own
    has_short_macros: ClassVar[bool] = False  # such as INPUT, before every header

    def region(self, pool: Pool) -> str | None:
        """As this build system's linker scripts name it."""
        return pool.region

    def require_buildable(self, plan: PlannedModels) -> None:
        if self.name and plan.libraries:
            raise InputError(
                f"this library needs {' and '.join(plan.libraries)}, which a project for "
                f"--package {self.name} cannot link; drop --package, or choose another board"
            )

    def files(self, plan: PlannedModels, templates: Templates, **values: object) -> dict[str, str]:
        targets = [cmake.target_of(plan)]
        return {
            path: with_digest(path, templates.render(template, targets=targets, **values))
            for path, template in {**self.build_files, **self.starters}.items()
        }
