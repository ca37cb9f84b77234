"""The command line. It parses arguments, calls the facade and presents the result."""
