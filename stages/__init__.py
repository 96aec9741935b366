"""One thin module per DVC stage: read inputs, call the library, write outputs."""
