"""Image vectors that the user computed elsewhere."""
