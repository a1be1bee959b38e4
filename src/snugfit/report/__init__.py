"""A plan as text for people and as JSON for programs."""

from snugfit.report.document import layout_document, plan_document, to_json
from snugfit.report.summary import summary

__all__ = ["layout_document", "plan_document", "summary", "to_json"]
