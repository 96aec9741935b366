"""Give new text its label: the one classifier, and the commands that rest on it."""
