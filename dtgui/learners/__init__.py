"""Distance Transfer and its rivals: arrays in, arrays out."""
