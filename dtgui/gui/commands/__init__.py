"""The menu entries of an open project, and what each does."""
