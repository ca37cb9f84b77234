"""Conventions: facts that are detected from the code, and never stored as entries."""
