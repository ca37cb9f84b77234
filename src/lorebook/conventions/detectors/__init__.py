"""One module for each thing that a file can show."""
