"""The faces that coding agents use."""
