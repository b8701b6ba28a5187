"""Import and export: whole memories, in and out of the store."""
