"""Finding images by example or by words."""
