"""Neighbours, rankings and figures: arrays in, arrays out."""
