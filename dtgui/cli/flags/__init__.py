"""Each command's flags, by subject. Nothing here loads a numerical library."""
