"""The route family's measures."""
