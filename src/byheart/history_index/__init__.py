"""Keeps episodes, which are commits and stretches of conversations, in a store of their own."""
