"""`navfit init`: from the user's files to a config that runs."""
