"""A suite's scored tasks, as columns and rows, and as JSON."""
