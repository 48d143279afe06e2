"""Filling in labels and keywords, and giving a collection its first categories."""
