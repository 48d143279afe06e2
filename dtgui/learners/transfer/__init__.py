"""The parts of Distance Transfer."""
