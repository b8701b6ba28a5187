"""What byheart learns beyond single facts: preferences, and which tools work."""
