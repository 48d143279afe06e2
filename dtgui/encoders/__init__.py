"""Turning images and texts into rows of numbers."""
