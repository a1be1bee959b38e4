"""Address against time, drawn from plan.json's content alone. See docs/report.md."""
