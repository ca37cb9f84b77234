"""How a person arranges a library: moving entries, roles, profiles and questions."""
