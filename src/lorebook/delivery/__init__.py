"""Getting knowledge to agents unasked: at each moment of a conversation, and through rule files."""
