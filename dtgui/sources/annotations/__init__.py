"""Exports of the tools in which people annotate images."""
