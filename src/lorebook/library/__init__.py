"""A library on disk: folders, configuration, safe writes and the lifecycle."""
