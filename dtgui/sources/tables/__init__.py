"""A table, whatever file it came in: its header, the roles of its columns, and its records."""
