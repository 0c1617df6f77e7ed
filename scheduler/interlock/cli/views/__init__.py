"""Replies as lines for a person to read."""
