"""Turning a page's bytes into an outline of its passages and pictures."""
