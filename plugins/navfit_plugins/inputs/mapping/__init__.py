"""From a record in the user's names to a row in navfit's."""
