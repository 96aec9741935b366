"""Directed generative models, in which a code causes the example."""
