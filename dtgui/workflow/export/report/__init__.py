"""The report: one web page of figures, charts and example queries."""
