"""The schema of params.yaml, and the plans, code hashes and lineage that follow from it."""
