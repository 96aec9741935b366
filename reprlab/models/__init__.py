"""One model per file; see docs/architecture.md."""
