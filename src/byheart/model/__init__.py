"""What every layer speaks of: rows, callers, arguments, fields and their limits."""
