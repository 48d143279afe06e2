"""JSON: parsing it, and finding the table in it."""
