"""Numeric kernels that families share."""
