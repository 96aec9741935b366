"""Measures, as functions over arrays."""
