"""Finding memories: terms, passages, vectors and ranking."""
