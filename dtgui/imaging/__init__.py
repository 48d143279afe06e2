"""Decoding images, and telling copies apart."""
