"""Archives: one reader a format, and the careful unpacking that they share."""
