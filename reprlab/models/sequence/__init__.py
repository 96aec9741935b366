"""Models of word order and of composition."""
