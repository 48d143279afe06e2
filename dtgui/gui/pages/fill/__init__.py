"""The Fill in page."""
