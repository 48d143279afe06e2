"""Browsing, labelling and reviewing a collection."""
