"""From users' files to rows."""
