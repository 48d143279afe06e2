"""Image decoding, image features and text features."""
