"""Meaning as vectors: the sentence model, getting it, and the cache of what it has embedded."""
