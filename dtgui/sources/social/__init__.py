"""Exports of photo services and social networks, and of their downloaders."""
