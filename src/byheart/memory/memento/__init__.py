"""Memento's way of keeping memory: a file for each type, and entries that are numbered."""
