"""Briefs an agent on where to look for the rules of a repository that has none written down."""
