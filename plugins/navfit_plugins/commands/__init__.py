"""Commands that get a new user started."""
