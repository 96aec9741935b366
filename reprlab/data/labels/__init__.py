"""Who gave each row its label, and when: the history of labels, corrections, and forgotten rows."""
