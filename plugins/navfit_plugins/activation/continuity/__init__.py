"""`continuity = true`: the first packet of a new conversation, after earlier work."""
