"""Who may do what: organisations, their members, proposals and rooms."""
