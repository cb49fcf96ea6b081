"""A whole run: from a config to a gated report and its sinks."""
