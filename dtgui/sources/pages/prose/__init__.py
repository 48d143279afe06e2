"""Which words of a page belong to which picture."""
