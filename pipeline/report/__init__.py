"""Which run is best, and whether the difference is real: as tables, as sentences and as one page."""
