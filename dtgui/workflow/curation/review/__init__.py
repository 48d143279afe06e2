"""Lists of things that deserve a second look, and their fixes."""
