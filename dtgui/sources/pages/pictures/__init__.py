"""Which pictures of a page count, and where their images are."""
