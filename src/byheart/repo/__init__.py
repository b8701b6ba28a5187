"""The git checkout, as byheart reads it."""
