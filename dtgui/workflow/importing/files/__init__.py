"""The image files behind a project: which is which, and where each has gone."""
