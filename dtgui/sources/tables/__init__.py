"""Tables of pairs: one reader a format, and the guessing that they share."""
