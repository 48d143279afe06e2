"""Plain text files: captions, class files and texts alone."""
