"""Held-out evaluation, shared by every method."""
