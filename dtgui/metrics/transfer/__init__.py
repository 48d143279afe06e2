"""The parts of Distance Transfer: its losses, its solver and its landmarks."""
