"""Categories, and the groups that they belong to."""
