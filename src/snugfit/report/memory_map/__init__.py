"""Address against time, drawn from plan.json's content alone. See docs/report.md."""

from snugfit.report.memory_map.page import to_html
from snugfit.report.memory_map.svg import to_svg

__all__ = ["to_html", "to_svg"]
