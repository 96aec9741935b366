"""Solvers of L2 logistic regression, each for one shape of data."""
