"""Learning without a model: corrections from edits, and rules from git history."""
