"""Pages with pictures: one reader a format, and the choice of text that they share."""
