"""Predicting labels and keywords, each with a confidence; and finding clusters."""
