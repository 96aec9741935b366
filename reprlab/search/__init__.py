"""Find the documents that answer a query, and the words that are nearest to a word."""
