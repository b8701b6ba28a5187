"""Memories with every stored field, for dialects, whose replies show more than the native ones.

Call these inside `caller.acting()`, having checked the caller's right to write.
"""
