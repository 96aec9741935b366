"""Sweeps: tuning the options of runs on validation."""
