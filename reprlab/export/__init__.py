"""Vectors and models in files that other tools read."""
