"""Readers of documents: PDF, office files, e-books and web crawls."""
