"""Scoring runs on held-out images."""
