"""Runs, and the fitted encoders that they share."""
