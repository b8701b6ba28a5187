"""One module a format. Each turns its source into lines of byheart's own format."""
