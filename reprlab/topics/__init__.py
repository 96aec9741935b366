"""Topics that a person can read: groups of documents, described by their words."""
