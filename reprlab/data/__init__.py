"""Corpora: reading, tokenising, packing."""
