"""Whole libraries of other systems: a reader for each, and one writer."""
