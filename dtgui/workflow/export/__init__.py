"""Handing results on to other programs."""
