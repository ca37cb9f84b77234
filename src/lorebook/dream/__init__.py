"""Upkeep: what has gone wrong in a library, what waits, and what is still to be learned."""
