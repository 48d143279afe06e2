"""Import, train, evaluate, search and export: what both front ends call."""
