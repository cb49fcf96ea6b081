"""The records that flow through a run: data only."""
