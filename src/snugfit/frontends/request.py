"""What the user says about how to read a model."""

from collections.abc import Mapping, Sequence, Set
from dataclasses import dataclass, field
from pathlib import Path

from snugfit.errors import InputError
from snugfit.frontends.imported import BoundAxis
from snugfit.ir.tensor import Shape

# A dimension is a number, or the name of one that the file leaves open.
OpenShape = Sequence[int | str]


@dataclass(frozen=True)
class Request:
    # By name: of inputs, and of the results that no rule works out.
    shapes: Mapping[str, Shape] = field(default_factory=dict)
    signature: str | None = None
    verbatim: bool = False  # every operator opaque and every shape as filed, for another runtime
    folder: Path = Path()  # holds the model's file, and is where external data may lie
    literal: Set[str] = frozenset()  # in `shapes`, these are tensors' names and no signature's

    def bind(self, inputs: Sequence[tuple[str, OpenShape]]) -> list[Shape]:
        """Each named input's shape. An open first axis is the batch, and binds to 1."""
        bound, unbound, examples = [], [], []
        for name, declared in inputs:
            shape = self.shapes.get(name)
            if shape is None:
                axes = [n for n, size in enumerate(declared) if n > 0 and isinstance(size, str)]
                unbound += [f"axis {n} ({declared[n]!r}) of {name!r}" for n in axes]
                form = "x".join(str(size) if isinstance(size, int) else "N" for size in declared)
                examples += [f"--shape {f'{name}={form}'!r}"] if axes else []
                shape = tuple(1 if isinstance(size, str) else size for size in declared)
            elif len(shape) != len(declared) or any(
                isinstance(fixed, int) and fixed != size
                for fixed, size in zip(declared, shape, strict=True)
            ):
                form = "x".join(map(str, declared))
                raise InputError(f"--shape gives {name!r} {list(shape)}, but the model has {form}")
            bound.append(shape)
        if unbound:
            raise InputError(
                f"these dimensions are unbound: {'; '.join(unbound)}. "
                f"Fill them in with {' '.join(examples)}"
            )
        return bound

    def defaults(
        self, inputs: Sequence[tuple[str, OpenShape]], shapes: Sequence[Shape]
    ) -> tuple[BoundAxis, ...]:
        """The open axes that got their lengths in `shapes` without the user's word."""
        return tuple(
            BoundAxis(name, axis, shape[axis])
            for (name, declared), shape in zip(inputs, shapes, strict=True)
            for axis, size in enumerate(declared)
            if isinstance(size, str) and name not in self.shapes
        )
