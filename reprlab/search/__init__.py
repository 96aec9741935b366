"""Find the documents and the words that are nearest to a query."""
