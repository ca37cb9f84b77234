"""Finding entries: the index, ranking, usage, and the text that an agent is given."""
