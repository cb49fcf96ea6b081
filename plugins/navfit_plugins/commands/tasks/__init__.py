"""`navfit tasks`: starter tasks from a repository's history."""
