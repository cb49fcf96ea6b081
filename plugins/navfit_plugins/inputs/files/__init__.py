"""A file as bytes and text, within the suite's limits."""
