"""`[suite.arms]`: whether an agent with the system does better than one told to search."""
