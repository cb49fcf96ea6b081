"""What a task wants, and which of a packet's ids find it."""
