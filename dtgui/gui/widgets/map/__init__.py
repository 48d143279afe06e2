"""The map of a collection, which more than one page shows."""
