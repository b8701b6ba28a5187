"""Keeping memory true: conflicts, fading, tidying, and going back."""
