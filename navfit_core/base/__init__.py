"""Errors, text, files, strict reading and kernels. Nothing here imports the rest of navfit."""
