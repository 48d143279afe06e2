"""A trained metric and its file. It loads without a project."""
