"""A plan as text and maps for people, and as JSON for programs."""

from snugfit.report.document import layout_document, plan_document, to_json
from snugfit.report.memory_map.page import to_html
from snugfit.report.memory_map.svg import to_svg
from snugfit.report.summary import summary

__all__ = ["layout_document", "plan_document", "summary", "to_html", "to_json", "to_svg"]
