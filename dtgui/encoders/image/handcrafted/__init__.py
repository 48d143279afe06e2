"""Image encoders that need no download: `classic` and `sift`."""
