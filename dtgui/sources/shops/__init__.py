"""Exports of web shops."""
