"""The config, the plugins that it names, and a suite resolved against them."""
