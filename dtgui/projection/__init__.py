"""Laying vectors out in two dimensions."""
