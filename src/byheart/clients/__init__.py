"""The adapter for agent clients: setup, hooks and diagnosis."""
