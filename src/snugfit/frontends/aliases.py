"""The names that a file's signature gives its inputs and outputs, beside their tensors' own."""

from collections import Counter
from collections.abc import Container, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import TypeVar

from snugfit.errors import InputError, quoted
from snugfit.ir.tensor import Tensor

_Value = TypeVar("_Value")


@dataclass(frozen=True)
class Aliases:
    """Those of the inputs, or those of the outputs: a signature may use one name for both.

    They lead to names, and not to tensors, because a port keeps its name through every pass.
    """

    meanings: Mapping[str, str] = field(default_factory=dict)  # the tensor's name, by alias
    hidden: tuple[str, ...] = ()  # left out, since they would not lead to their own tensors

    @classmethod
    def of(cls, ports: Sequence[Tensor], named: Iterable[tuple[str, Tensor]]) -> "Aliases":
        """A tensor's name keeps its meaning, and one that two ports have leads to neither."""
        uses = Counter(port.name for port in set(ports))
        wanted = {alias: port.name for alias, port in named if alias and alias != port.name}
        usable = {x: name for x, name in wanted.items() if x not in uses and uses[name] == 1}
        return cls(usable, tuple(alias for alias in wanted if alias not in usable))

    def without(self, taken: Container[str]) -> "Aliases":
        return replace(self, meanings={x: y for x, y in self.meanings.items() if x not in taken})

    def meaning(self, name: str) -> str:
        """The tensor's name, for either kind of name."""
        return self.meanings.get(name, name)

    def resolve(self, option: str, given: Mapping[str, _Value]) -> dict[str, _Value]:
        """An option's values by tensors' names."""
        spelled: dict[str, str] = {}
        for name, value in given.items():
            earlier = spelled.setdefault(self.meaning(name), name)
            if earlier != name and given[earlier] != value:
                raise InputError(
                    f"{quoted(earlier)} and {quoted(name)} are one tensor; give it {option} once"
                )
        return {meant: given[name] for meant, name in spelled.items()}

    def names(self, port: Tensor) -> Sequence[str]:
        """Its aliases. An output that the model returns twice has two."""
        return self._by_tensor.get(port.name, ())

    def label(self, port: Tensor) -> str:
        """What its author calls it."""
        return next(iter(self.names(port)), port.name)

    def describe(self, port: Tensor) -> str:
        return replace(port, name=self.label(port)).describe()

    def known(self, ports: Iterable[Tensor]) -> dict[str, Tensor]:
        """The ports by every name that they answer to, with the aliases first."""
        own = {port.name: port for port in ports}
        return {alias: own[name] for alias, name in self.meanings.items() if name in own} | own

    @cached_property
    def _by_tensor(self) -> dict[str, list[str]]:
        found: dict[str, list[str]] = {}
        for alias, name in self.meanings.items():
            found.setdefault(name, []).append(alias)
        return found
