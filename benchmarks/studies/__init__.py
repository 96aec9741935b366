"""Run the studies, keep their results, and make the manual's tables from those."""
