"""The way in: validating what is submitted, and the queue in which it waits for a person."""
