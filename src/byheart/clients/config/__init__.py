"""Editing other programs' files, so that nothing but byheart's own part changes."""
