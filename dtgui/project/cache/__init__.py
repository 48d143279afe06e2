"""What can be deleted and worked out again: vectors and thumbnails."""
