"""What a person needs to look through memory and put it right, beyond the operations."""
