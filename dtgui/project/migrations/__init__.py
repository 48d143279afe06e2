"""Bringing projects of earlier formats up to today's."""
