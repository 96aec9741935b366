"""One model per file; see docs/extending.md."""
