"""Readers of the formats in which people keep pictures and their words."""
