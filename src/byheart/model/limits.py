"""The limits of the contract. Input beyond them is refused; replies are cut to fit."""

TEXT = 1_048_576
TITLE = 1000
LABEL = 200
"""A kind, a status, a tag or an id."""
PATH = 1000
REASON = 2000
QUERY = 10_000
TAGS = 50
FILES = 100
CONCEPTS = 256
PAGE = 100
ITEMS = 500
RECORDS = 1000
"""Whole memories in one reply."""

WHOLE_TEXT = 1200
"""A longer text comes back as an excerpt."""
REPLY = 16_000
