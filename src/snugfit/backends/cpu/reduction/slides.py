"""A window that slides along one axis: the Python side of `snugfit_slide`."""

from dataclasses import dataclass

from snugfit.backends.cpu.weighted.geometry import FilterAxis
from snugfit.ir.launch import Parameter
from snugfit.ir.operations import Window


@dataclass(frozen=True)
class Slide:
    """It takes so many `positions` on `length` cells, with real zeros `before` and `after` them."""

    window: Window
    length: int
    positions: int
    before: int = 0
    after: int = 0

    @staticmethod
    def abutting(size: int, positions: int) -> "Slide":
        return Slide(Window(size, size), size * positions, positions)

    @property
    def axis(self) -> FilterAxis:
        return FilterAxis(**vars(self.window), inputs=self.length, outputs=self.positions)

    @property
    def is_dilated(self) -> bool:
        return self.window.extent != self.window.size

    @property
    def most_terms(self) -> int:
        return min(self.window.size, self.before + self.length + self.after)

    @property
    def always_has_terms(self) -> bool:
        # Between the ends, only taps further apart than there are cells can miss them all.
        sparse = self.window.dilation > self.before + self.length + self.after
        return all(map(self.terms, range(self.positions) if sparse else (0, self.positions - 1)))

    def cells(self, position: int) -> range:
        """The cells of the input under the window's taps."""
        return self._clipped(position, 0, self.length)

    def terms(self, position: int) -> int:
        """How many cells count, with the zeros."""
        return len(self._clipped(position, -self.before, self.length + self.after))

    def table(self) -> Parameter:
        return self.window.tap_layout | {
            "length": self.length,
            "before": self.before,
            "after": self.after,
        }

    def _clipped(self, position: int, low: int, high: int) -> range:
        window = self.window
        start = position * window.stride - window.pad
        first = max(start, low + (start - low) % window.dilation)
        return range(first, min(start + window.extent, high), window.dilation)
