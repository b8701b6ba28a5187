"""The table of operations, and the one pipeline through which every adapter calls them."""
