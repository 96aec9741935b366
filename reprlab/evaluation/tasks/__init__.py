"""One file per evaluation task. Nothing else lists them; see docs/extending.md."""
