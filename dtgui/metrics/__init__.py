"""Distance Transfer, the compared methods and their evaluation: arrays in, arrays out."""
