"""Files of data: one reader a file format, and the choice of the tool that wrote the file."""
