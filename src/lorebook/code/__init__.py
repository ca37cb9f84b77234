"""The code that a library describes: git, the worktree, and cited sources."""
