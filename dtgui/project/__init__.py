"""The project folder: its database, split and cache."""
