"""Models that work on the document vectors of other models."""
