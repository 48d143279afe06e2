"""Bringing a project in line with its sources and image files."""
